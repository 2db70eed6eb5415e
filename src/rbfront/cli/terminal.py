"""Writing for people: results on standard output, and all else on standard error."""

import errno
import os
import re
import sys
import textwrap

WIDTH = 80

# Control characters, and the marks that reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", r"\n").replace("\t", r"\t")


def wrapped(text: str, lead: str = "") -> list[str]:
    """Lines of at most `WIDTH`, hanging under `lead`."""
    return textwrap.wrap(
        one_line(text),
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def say(message: str) -> None:
    """Tell the user something that is no result."""
    sys.stderr.write(one_line(message) + "\n")


def print_lines(lines: list[str]) -> None:
    """Print results. A fit is still worth finishing when their reader has left."""
    try:
        print(*map(printable, lines), sep="\n", flush=True)
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        discard_output()


def is_closed_pipe(error: Exception) -> bool:
    """Windows reports one as EINVAL, which names a file where it means anything else."""
    invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (invalid and sys.platform == "win32")


def discard_output() -> None:
    """Python flushes standard output as it exits, and would complain of a closed pipe again."""
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), sys.stdout.fileno())

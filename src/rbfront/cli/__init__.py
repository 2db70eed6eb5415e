"""The command line."""

import gc
import io
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `rbfront` with these arguments, by default the process's own. Return its exit status."""
    if arguments is None:  # The process is ours. Importing and compiling make little garbage.
        gc.set_threshold(100_000)
    from rbfront.cli.commands import app

    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may lie outside the console's alphabet.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="rbfront")
    except SystemExit as end:
        return int(end.code or 0)
    return 0

"""What surrounds every command: plain errors and warnings, and a word while kernels compile."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from rbfront.cli.options import flag
from rbfront.cli.terminal import discard_output, is_closed_pipe, say
from rbfront.errors import ParameterError

INTERRUPTED = 130


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what a user can cause into a message. Anything else is a bug, and keeps its trace."""
    try:
        yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("Interrupted.")
        raise typer.Exit(INTERRUPTED) from None
    except (ValueError, OSError, ImportError, MemoryError) as error:
        if not is_closed_pipe(error):
            say(f"Error: {_message(error)}")
            raise typer.Exit(1) from None
        discard_output()


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, ParameterError):
        return error.worded(flag, "{} {}")
    if isinstance(error, MemoryError):
        return f"Out of memory. Use fewer rows or columns. {error}".strip()
    return " ".join(str(error).split("\n")).strip()


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Show each distinct warning once, without the line of code that raised it."""
    shown = set()

    def show(message: Warning | str, *where: Any, **more: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            say(f"Warning: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = show
        yield


@contextmanager
def compilation_notice() -> Iterator[None]:
    """Numba announces a compilation only after it has looked in its cache in vain."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, _: event.Event) -> None:
            if not self.given:
                self.given = True
                say("Compiling kernels: once only, if they can be cached.")

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield

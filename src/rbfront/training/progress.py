"""A live progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(verbose: int) -> Iterator[Callable[[str], None]]:
    """Yield a function that shows the fit's status. Without a terminal, it prints a line."""
    if not verbose:
        yield lambda status: None
        return
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    console = Console(stderr=True, highlight=False, markup=False)
    if not (console.is_terminal or console.is_jupyter):
        yield lambda status: console.print(status, soft_wrap=True)
        return
    bar = Progress(BarColumn(20), TimeElapsedColumn(), console=console)
    bar.add_task("", total=None)  # How far the front will grow is not known, so the bar pulses.
    # The short line comes last. Were the echo of ^C to wrap, erasing would miss a line.
    start = Group("Starting", bar)
    with Live(start, console=console, transient=True, redirect_stdout=False) as live:
        yield lambda status: live.update(Group(status, bar))

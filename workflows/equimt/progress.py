"""Progress bars on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from equimt_core.progress import Progress

REFRESHES_PER_SECOND = 4


def create_progress_display(auto_refresh: bool = True) -> rich.progress.Progress:
    """Return a transient progress display with a `message` field, disabled unless standard error is a terminal.

    If `auto_refresh` is true, a thread redraws it.
    """
    console = Console(stderr=True, highlight=False, markup=False, emoji=False)
    return rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
        rich.progress.TextColumn("{task.fields[message]}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
        auto_refresh=auto_refresh,
        refresh_per_second=REFRESHES_PER_SECOND,
    )


@contextmanager
def open_progress_bar(description: str, display: rich.progress.Progress | None = None) -> Iterator[Progress]:
    """Yield the update callback of a bar titled `description`, in `display` if given or else in a new display."""
    if display is None:
        with (
            create_progress_display() as new_display,
            open_progress_bar(description, new_display) as progress,
        ):
            yield progress
        return
    task_id = display.add_task(description, total=None, message="")
    try:
        yield lambda completed, total, message: display.update(
            task_id, completed=completed, total=total or None, message=message
        )
    finally:
        display.remove_task(task_id)


@contextmanager
def open_threadless_bar(description: str) -> Iterator[Progress]:
    """Yield a bar titled `description` that its updates redraw. A refresh thread would prevent forking workers."""
    next_refresh = 0.0
    with (
        create_progress_display(auto_refresh=False) as display,
        open_progress_bar(description, display) as update,
    ):

        def update_and_refresh(completed: int, total: int, message: str) -> None:
            nonlocal next_refresh
            update(completed, total, message)
            if time.monotonic() >= next_refresh:
                next_refresh = time.monotonic() + 1 / REFRESHES_PER_SECOND
                display.refresh()

        yield update_and_refresh

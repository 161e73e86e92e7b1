"""Which private incident the running code is inside. By default it is none, and no private page can be seen."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

EVERY = "*"
"""For timers, which serve all incidents and show nobody anything."""
_viewpoint = ContextVar("private incident", default="")


@contextmanager
def inside(incident: str) -> Iterator[None]:
    token = _viewpoint.set(incident)
    try:
        yield
    finally:
        _viewpoint.reset(token)


def viewpoint() -> str:
    return _viewpoint.get()

from contextlib import AsyncExitStack

import pytest

from relay.web.server import public_server


class Inbox:
    def __init__(self):
        self.events = []
        self.ignored = []
        self.failures = 0

    async def accept(self, event):
        if self.failures:
            self.failures -= 1
            raise OSError("No space left on device")
        self.events.append(event)

    async def ignore(self, platform, why):
        self.ignored.append(why)

    @property
    def last(self):
        return self.events[-1]


@pytest.fixture
def inbox():
    return Inbox()


@pytest.fixture
async def serve(inbox):
    """Serves one webhook as Relay does, and gives the server's URL."""
    async with AsyncExitStack() as stack:
        yield lambda path, webhook: stack.enter_async_context(
            public_server("127.0.0.1", 0, inbox, {path: webhook}, dict)
        )

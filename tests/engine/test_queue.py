"""How much joins one turn, and how turns are ended."""

import asyncio
from dataclasses import replace

import pytest

from relay.core.errors import Transient
from relay.core.events import File
from relay.core.limits import FILE_CHARS, MESSAGE_CHARS, MESSAGE_FILES, TURN_CHARS, TURN_EVENTS
from relay.engine.dispatcher import Dispatcher
from relay.engine.roles import Route
from tests.engine.test_journal import event, opened


class Recorder:
    """A router that lets everything through, and a handler that notes what each turn was given."""

    def __init__(self):
        self.turns, self.started, self.go_on = [], asyncio.Event(), asyncio.Event()

    def queue_of(self, event):
        return ""

    task_of = speaker_of = incident_of = queue_of

    async def screen(self, event):
        return event

    settle = release = screen

    def route(self, event, *, joining):
        return Route("asked")

    def begin(self, event, batch):
        pass

    async def run(self, turn):
        self.started.set()
        await self.go_on.wait()
        for point in ("first", "second"):
            await turn.arrivals(point, before=())
        self.turns.append([each.key for each in turn.events])
        return "replied"


def message(characters, files=0):
    return {"text": "x" * characters, "files": (File(id="F", name="app.log"),) * files}


@pytest.mark.parametrize("mid_turn", [False, True])
@pytest.mark.parametrize(
    ("messages", "sizes"),
    [
        ([message(48_600)] * 25, [2] * 12 + [1]),
        ([message(10, files=3)] * 5, [2, 2, 1]),
        ([message(40_000), message(40_000), message(40_000), message(1)], [2, 2]),
        ([message(MESSAGE_CHARS, files=30), message(10), message(5000)], [2, 1]),
        ([{"text": "\x1b" * 20_000}, message(1), message(1)], [1, 2]),
        ([message(1)] * (TURN_EVENTS + 1), [TURN_EVENTS, 1]),
    ],
)
async def test_what_does_not_fit_a_turn_waits_for_the_next_in_order(tmp_path, messages, sizes, mid_turn):
    journal, recorder = opened(tmp_path), Recorder()
    dispatcher = Dispatcher(journal, str)
    dispatcher.start(recorder, recorder, workers=1)
    await dispatcher.set_paused(not mid_turn)
    for number, fields in enumerate(messages):
        await dispatcher.accept(replace(event(str(number)), **fields))
        if mid_turn:
            await recorder.started.wait()
    recorder.go_on.set()
    await dispatcher.set_paused(False)
    await dispatcher.idle()
    assert [len(turn) for turn in recorder.turns] == sizes
    assert [int(key) for turn in recorder.turns for key in turn] == list(range(len(messages)))
    assert not journal.jobs("pending")
    await journal.close()


@pytest.mark.parametrize("clean_up", ["waits for ever", "raises"])
async def test_draining_ends_a_turn_whose_clean_up_needs_a_journal_that_is_gone(tmp_path, monkeypatch, clean_up):
    class Stubborn(Recorder):
        async def run(self, turn):
            try:
                await super().run(turn)
            finally:
                if clean_up == "raises":
                    raise Transient("The database cannot be used.")
                await self.go_on.wait()

    monkeypatch.setattr("relay.core.waiting.CLEAN_UP_SECONDS", 0.05)
    journal, handler = opened(tmp_path), Stubborn()
    dispatcher = Dispatcher(journal, str)
    dispatcher.start(handler, handler, workers=1)
    await dispatcher.accept(event("a"))
    await handler.started.wait()
    done, _ = await asyncio.wait([asyncio.create_task(dispatcher.drain(0))], timeout=30)
    assert done
    assert len(journal.jobs("pending")) == 1
    await journal.close()


def test_the_largest_message_fits_a_turn():
    assert MESSAGE_CHARS + MESSAGE_FILES * FILE_CHARS < TURN_CHARS

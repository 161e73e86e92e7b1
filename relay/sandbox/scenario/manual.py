"""Someone answers in the model's place, through files. Playing again in the same folder resumes."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import web

from relay.core.errors import RelayError
from relay.sandbox.model import Asked, ModelStandIn, Say, frame
from relay.sandbox.scenario.aliases import Aliases
from relay.sandbox.scenario.document import Document
from relay.sandbox.scenario.event_folder import EventFolder, write
from relay.sandbox.scenario.recording import Move, RecordedTurn, Recording, Replay, as_yaml
from relay.sandbox.scenario.sources import Source
from relay.sandbox.scenario.transcript import Turn

POLL_SECONDS = 0.05
THOUGHT_SECONDS = 1
WEEK_SECONDS = 7 * 24 * 3600


class _PatientEndpoint(ModelStandIn):
    """It opens the stream at once and keeps thinking, so that a slow answer is not taken for a stall."""

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        await request.read()
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(request)
        answering = asyncio.create_task(super()._serve(request))
        with suppress(ConnectionError):
            await stream.write(
                frame({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking"}})
            )
            thought = {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": ""}}
            while not (await asyncio.wait([answering], timeout=THOUGHT_SECONDS))[0]:
                await stream.write(frame(thought))
            answer = answering.result()
            assert isinstance(answer, web.Response) and isinstance(answer.body, bytes)
            await stream.write(answer.body if answer.status == 200 else b"event: error\ndata: %b\n\n" % answer.body)
        return stream


class Manual(Source):
    def __init__(self, folder: Path, played_by: str = "", announce: Callable[[str], None] = lambda news: None) -> None:
        self.made = "model-played" if played_by else "manual"
        self.method = played_by or "Each request was answered through --model manual."
        self._folder, self._announce = folder, announce
        self._report("playing")
        self._events: dict[str, EventFolder] = {}
        self._replays: dict[str, Replay] = {}
        self._moves: dict[str, list[Move]] = {}
        self._turns: list[RecordedTurn] = []

    def settings(self) -> dict[str, dict[str, Any]]:
        return super().settings() | {"turns": {"seconds": WEEK_SECONDS}}

    def endpoint(self) -> ModelStandIn:
        return _PatientEndpoint()

    async def move(self, turn: Turn, asked: Asked, aliases: Aliases) -> Say:
        if turn.id not in self._events:
            await asyncio.to_thread(self._begin, turn)
        if replay := self._replays.get(turn.id):
            return await replay.move(turn, asked, aliases)
        folder, moves = self._events[turn.id], self._moves.setdefault(turn.id, [])
        number = len(moves) + 1
        await asyncio.to_thread(folder.ask, number, asked.body)
        if number == 1:
            await asyncio.to_thread(self._report, f"waiting {folder.path}")
        answer = await self._answer(folder, number)
        calls = [{"tool": call.tool, "input": aliases.hide(call.input)} for call in answer.calls]
        move = Move.model_validate({"text": aliases.hide(answer.text), "calls": calls})
        moves.append(move.model_copy(update={"unseen": move.absent_from(asked, aliases)}))
        return move.said(aliases)

    async def turn_ended(self, turn: Turn) -> None:
        if replay := self._replays.get(turn.id):
            await replay.turn_ended(turn)
        elif moves := self._moves.get(turn.id):
            self._turns.append(RecordedTurn(event=turn.event, moves=moves).with_outcomes(turn))
            await asyncio.to_thread(self._report, "playing")
            await asyncio.to_thread(self._events[turn.id].close, as_yaml(self._turns[-1]))

    async def play_ended(self, passed: int) -> None:
        recording = self._recording(self._turns).model_copy(update={"passed": passed})
        await asyncio.to_thread(write, self._folder / "recording.yaml", as_yaml(recording))
        await asyncio.to_thread(self._report, "finished")

    async def play_failed(self, why: str) -> None:
        await asyncio.to_thread(self._report, f"stopped {why}")

    def _begin(self, turn: Turn) -> None:
        folder = self._events[turn.id] = EventFolder(self._folder / "events" / f"{len(self._events) + 1:03}")
        advice = f"Delete {folder.path} and the folders after it, to play again from there."
        if folder.event.exists() and folder.event.read_text(encoding="utf-8") != turn.event:
            raise RelayError(f"The answers in {folder.path} are for another event than “{turn.event}”. {advice}")
        if folder.kept.exists():
            self._turns.append(Document(folder.kept, typed=True).read(RecordedTurn))
            self._replays[turn.id] = Replay(self._recording(self._turns[-1:]), advice)
        folder.open(turn.event)

    async def _answer(self, folder: EventFolder, number: int) -> Move:
        before = b""
        while True:
            answer = await asyncio.to_thread(folder.answer, number)
            # The same twice running, or an editor may still be writing it.
            if answer and answer == before and (move := await asyncio.to_thread(folder.accept, number, answer)):
                return move
            before = answer
            await asyncio.sleep(POLL_SECONDS)

    def _recording(self, turns: list[RecordedTurn]) -> Recording:
        return Recording.model_validate({"made": self.made, "method": self.method, "turns": turns})

    def _report(self, status: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        write(self._folder / "status", f"{status}\n")
        if status.startswith("waiting"):
            self._announce(status)

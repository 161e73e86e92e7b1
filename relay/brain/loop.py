"""The function-calling loop. Its history only grows, and all that enters it comes from a stored step."""

import time
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Literal

import orjson

from relay.acts.act import Overtaken
from relay.brain.calls.execution import Result, Tools
from relay.brain.calls.tool import Action
from relay.brain.checks.references import Checked, References
from relay.brain.desk.desk import Desk, Opening
from relay.brain.desk.presenting import Shown
from relay.brain.thinking import Thinking
from relay.brain.tools.pages import ReadPages
from relay.brain.work import Work
from relay.core import limits
from relay.core.details import ToolCall
from relay.core.events import Event
from relay.core.text import clipped, literal
from relay.engine.turn import Step
from relay.model.history import (
    IMAGE_CHARS,
    Answer,
    Block,
    History,
    Stop,
    ToolUse,
    from_tools,
    from_user,
    json_chars,
    request_chars,
    text_block,
    text_of,
)
from relay.model.thoughts import arguments_without_thoughts
from relay.workspace.config import Turns as TurnLimits

MOST_REPEATS = 3
MOST_CALLS_AT_ONCE = 25
MOST_FALSE_STARTS = 2
MOST_HOLDS = 2
"""How often news may hold back a reply or an outward act, so that a lively thread cannot put them off for ever."""
STEPS_WHEN_FULL = 3
RESULT_CHARS_WHEN_FULL = 500

_FULL = "This turn has no room for more reading. Record what matters, and reply with what you have."
_GARBLED = "The arguments were not a valid JSON object, so nothing was run. Make the call again."
_ONLY_THOUGHTS = "An argument held only reasoning, so nothing was run. Leave the tags out, or put them in backticks."
_TRY_AGAIN = {
    Stop.CUT_OFF: "Your last response was cut off, and nothing in it was run. Continue in smaller pieces.",
    Stop.MISFIT: "Your last response did not fit the tool's schema, and nothing in it was run.",
    Stop.EMPTY: "You gave no reply. Write one, or call stay_silent.",
    Stop.UNKNOWN: "Your last response did not arrive whole, and nothing in it was run. Give it again.",
}
_GIVE_UP = {
    Stop.REFUSED: "the model declined to work on it",
    Stop.CONTEXT_FULL: "it needs more reading than fits in one turn",
    Stop.OUT_OF_TIME: "I ran out of time",
    Stop.CUT_OFF: "my answers kept getting cut off",
    Stop.REJECTED: "the model rejected the request",
}


@dataclass(frozen=True)
class Ending:
    outcome: Literal["replied", "silent", "unfinished", "rejected"]
    text: str = ""


class Loop:
    def __init__(
        self, desk: Desk, thinking: Thinking, tools: Tools, references: References, limits: TurnLimits, work: Work
    ) -> None:
        self._desk, self._thinking, self._tools, self._references = desk, thinking, tools, references
        self._limits = limits
        self._work, self._turn, self._attempt = work, work.turn, 2 if work.restarted else 1
        self._history: History = []
        self._calls: Counter[bytes] = Counter()
        self._setbacks: Counter[str] = Counter()

    async def run(self, news: str) -> Ending:
        async with self._thinking.progress.shown(self._work), self._turn.sharing_commits():
            return await self._run(news)

    async def _run(self, news: str) -> Ending:
        opening = await self._turn.step(
            self._name("desk"), Opening, lambda step: self._desk.lay(self._work, step, news)
        )
        self._work.outlook, self._work.told_time = opening.outlook, None
        self._work.effects.charts += opening.charts
        self._work.desk_findings, self._work.desk_charts = opening.findings, opening.charts
        self._show(opening.desk)
        for number in range(1, self._limits.steps + 1):
            if self._work.seconds >= self._limits.seconds:
                return Ending("unfinished", _GIVE_UP[Stop.OUT_OF_TIME])
            name = self._name("model", number)
            self._tell("This just arrived.", await self._arrivals(name))
            size = request_chars(opening.prompt, self._history)
            if size > limits.REQUEST_CHARS or (size > limits.READING_CHARS and not self._may("full", STEPS_WHEN_FULL)):
                return Ending("unfinished", _GIVE_UP[Stop.CONTEXT_FULL])
            stored_with = partial(self._instant_read, number)
            answer = await self._thinking.answer(self._work, name, opening.prompt, self._history, stored_with)
            if ending := await self._follow(answer, number, limits.READING_CHARS - size):
                return ending
        return Ending("unfinished", f"I reached my limit of {self._limits.steps} steps")

    def _instant_read(self, number: int, answer: Answer) -> str:
        """The step that follows from this answer, if it only reads pages."""
        reads = answer.stop is Stop.CALLS and answer.uses and answer.uses[0].tool == ReadPages.tool_name()
        return self._name("tool", number, 1) if reads else ""

    async def _follow(self, answer: Answer, number: int, room: int) -> Ending | None:
        match stop := answer.stop:
            case Stop.CALLS:
                return await self._use_tools(answer, number, room - json_chars(answer.content))
            case Stop.REPLY:
                return await self._conclude(answer, number)
            case Stop.PAUSED:
                self._history.append(answer.message)
                return None
            case Stop.REJECTED if not self._work.restarted:
                return Ending("rejected")
            case Stop.EMPTY if not self._thinking.progress.is_awaited(self._work.event):
                return Ending("silent")
        if stop in _TRY_AGAIN and self._may("false start", MOST_FALSE_STARTS):
            self._say(_TRY_AGAIN[stop])
            return None
        reason = answer.stop_reason if stop is Stop.UNKNOWN else stop.value
        why = _GIVE_UP.get(stop, f"the model gave no usable answer ({literal(reason)})")
        detail = "" if self._work.event.external else literal(answer.category)
        return Ending("unfinished", f"{why} ({detail})" if detail else why)

    async def _use_tools(self, answer: Answer, number: int, room: int) -> Ending | None:
        """`room` is how many characters the results may take before reading ends."""
        blocks: list[Block] = []
        images: list[Block] = []
        failed = False
        for position, use in enumerate(answer.uses, 1):
            veto = _FULL if room <= 0 and self._reads(use.tool) else ""
            result = await self._use_tool(use, number, position, _GARBLED if use.garbled else veto)
            text = result.text if room > 0 else clipped(result.text, RESULT_CHARS_WHEN_FULL)
            blocks.append(use.result(text, error=result.error))
            images += result.effects.images
            failed |= result.error
            room -= json_chars(blocks[-1]) + IMAGE_CHARS * len(result.effects.images)
        look = self._name("look", number)
        news = await self._overtaking(number, look) if self._turn.joined(look) else []
        if any(use.tool == "stay_silent" for use in answer.uses) and not failed:
            return Ending("silent")
        if self._setbacks["repeat"] > MOST_REPEATS:
            return Ending("unfinished", "I was going round in circles")
        if room <= 0:
            blocks.append(text_block(_FULL))
        elif number == self._limits.steps - 2:
            blocks.append(text_block("You have two steps left. Reply with what you have."))
        self._history += [answer.message, from_tools(blocks, *images)]
        self._tell("This just arrived.", news)
        return None

    def _reads(self, tool: str) -> bool:
        offered = self._tools.offered(self._work.event)
        return tool in offered and tool != "stay_silent" and not issubclass(offered[tool][0], Action)

    async def _use_tool(self, use: ToolUse, number: int, position: int, unfit: str) -> Result:
        """`unfit` says why the call cannot be run, if that is known already."""
        arguments = use.arguments
        try:  # A search may be for such a tag.
            request = ToolCall(use.tool, arguments if self._reads(use.tool) else arguments_without_thoughts(arguments))
        except ValueError:
            request, unfit = ToolCall(use.tool, {}), _ONLY_THOUGHTS
        essence = {name: value for name, value in request.arguments.items() if name != "reason"}
        signature = orjson.dumps([request.tool, essence], option=orjson.OPT_SORT_KEYS)
        veto = f"Make at most {MOST_CALLS_AT_ONCE} calls at once." if position > MOST_CALLS_AT_ONCE else unfit
        if not unfit and self._calls[signature] >= MOST_REPEATS:
            veto = "You have already made this very call. Use its result, or do something else."
            self._setbacks["repeat"] += 1

        look = self._name("look", number)

        async def overtaken() -> bool:
            """Asked as an act is about to leave. Once news has joined the turn, none of the later calls runs."""
            return self._may_hold(number) and bool(await self._join(look, self._name("model", number + 1)))

        async def timed(step: Step) -> tuple[Result, float]:
            started = time.monotonic()
            refusal = Overtaken.WHY if self._turn.joined(look) else veto
            result = await self._tools.execute(self._work, step, request, veto=refusal, overtaken=overtaken)
            return result, time.monotonic() - started

        result, seconds = await self._turn.step(self._name("tool", number, position), tuple[Result, float], timed)
        # An act that went through is not done twice, even when the model asks for it.
        acted = "reason" in request.arguments and request.tool != "stay_silent" and not result.error
        self._calls[signature] += MOST_REPEATS if acted else int(not unfit)
        self._work.seconds += seconds
        self._work.effects.add(result.effects)
        for name in result.effects.files_read:
            self._work.unread.pop(name, None)
        self._work.seen += [] if result.error else [result.text]  # An error repeats the model's own mistake.
        return result

    async def _conclude(self, answer: Answer, number: int) -> Ending | None:
        self._history.append(answer.message)
        name, last = self._name("check", number), number == self._limits.steps
        if news := await self._overtaking(number, name):
            self._tell("Your reply was not sent, because this arrived. Give one reply to all of it.", news)
            return None

        async def run_checks(step: Step) -> Checked:
            checked = (
                Checked(answer.text, [])
                if self._work.event.external
                else await self._references.check_reply(self._work, answer.text)
            )
            if checked.problems:
                step.batch.log("check", problems=checked.problems)
            return checked

        checked = await self._turn.step(name, Checked, run_checks)
        if checked.problems and not last and self._may("correction", 1):
            self._say(f"Your reply was not sent. Fix these, then give the whole reply again.\n{checked.objection}")
            return None
        return Ending("replied", checked.text)

    async def _overtaking(self, number: int, step: str) -> list[Shown]:
        """What arrived while the model decided on that step, which then does not run."""
        if not self._may_hold(number):
            return []
        news = await self._arrivals(step, self._name("model", number + 1))
        self._setbacks["held"] += bool(news)
        return news

    async def _arrivals(self, step: str, *later: str) -> list[Shown]:
        """The events that join the turn before that step, as the model is shown them."""
        return [
            await self._turn.step(
                f"arrival.{event.id}", Shown, partial(self._desk.events.present, self._work, event=event)
            )
            for event in await self._join(step, *later)
        ]

    async def _join(self, step: str, *later: str) -> list[Event]:
        return await self._turn.arrivals(step, before=(step, *later))

    def _may_hold(self, number: int) -> bool:
        return number < self._limits.steps and self._setbacks["held"] < MOST_HOLDS

    def _tell(self, lead: str, news: list[Shown]) -> None:
        for shown in news:
            self._show(shown, f"{lead}\n")

    def _show(self, shown: Shown, lead: str = "") -> None:
        self._history.append(from_user(lead + shown.text, *shown.files))
        self._work.seen += [shown.text, *map(text_of, shown.files)]
        self._work.unread |= {name: shown.reasons.get(name, "") for name in shown.unread}
        self._work.effects.attached += shown.attached

    def _say(self, text: str) -> None:
        self._history.append(from_user(text))

    def _may(self, setback: str, times: int) -> bool:
        self._setbacks[setback] += 1
        return self._setbacks[setback] <= times

    def _name(self, kind: str, *numbers: int) -> str:
        return ".".join(map(str, (kind, self._attempt, *numbers)))

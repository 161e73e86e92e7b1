"""A recording: the model's moves for each event. Replaying one fails as soon as it no longer fits Relay."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, NonNegativeInt, model_validator

from relay.core.errors import RelayError
from relay.sandbox.model import Asked, Say, Use
from relay.sandbox.scenario.aliases import ALIAS, Aliases
from relay.sandbox.scenario.document import Document, Strict
from relay.sandbox.scenario.sources import Source
from relay.sandbox.scenario.transcript import Turn

RECORD_AGAIN = "Play the scenario with --live, or record it again with --model manual: see docs/simulation.md."
_REFERENCE = re.compile(
    rf"({ALIAS.pattern})"
    r"|\[\[([^\[\]|#\n]+)"  # A page.
    r"|([\w.-]+):L?\d+(?:-\d+)?\b(?<!\d\d:\d\d)"  # A file, cited by line.
    r"|\b([A-Z][A-Z0-9]{1,9}-\d+)\b"  # An issue.
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])([0-9a-f]{7,40})\b"  # A commit.
)


class Call(Strict):
    tool: str
    input: dict[str, Any] = Field(default_factory=dict)
    fails: bool = False

    def gone_from(self, schemas: dict[str, dict[str, Any]]) -> str:
        """What it uses that these tools lack. Empty if nothing."""
        if self.tool not in schemas:
            return f"the tool `{self.tool}`"
        return next(
            (f"the argument `{name}` of `{self.tool}`" for name in _unknown(self.input, schemas[self.tool])), ""
        )


def _unknown(value: Any, schema: dict[str, Any]) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _unknown(item, schema.get("items", {}))
    elif isinstance(value, dict) and "properties" in schema:
        for name, item in value.items():
            yield from _unknown(item, schema["properties"][name]) if name in schema["properties"] else [name]


class Move(Strict):
    text: str = ""
    calls: list[Call] = Field(default_factory=list)
    held_back: bool = False
    """Relay's checks objected to this reply."""
    unseen: list[str] = Field(default_factory=list)
    """What it refers to though its input never held it."""

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.text.strip() or self.calls):
            raise ValueError("give `calls`, or the `text` of the reply.")
        return self

    def said(self, aliases: Aliases) -> Say:
        return Say(aliases.reveal(self.text), [Use(call.tool, aliases.reveal(call.input)) for call in self.calls])

    def absent_from(self, asked: Asked, aliases: Aliases) -> list[str]:
        created = [str(call.input.get("name", "")) for call in self.calls if call.tool == "create_page"]
        known = "\n".join([aliases.hide(asked.text), *created]).lower()
        texts = _texts([self.text, *(call.input for call in self.calls)])
        references = ("".join(groups) for text in texts for groups in _REFERENCE.findall(text))
        return [reference for reference in dict.fromkeys(references) if reference.lower() not in known]


class RecordedTurn(Strict):
    event: str
    moves: list[Move]

    def with_outcomes(self, turn: Turn) -> "RecordedTurn":
        """The same moves, marked with how they fared in that turn."""
        moves = [move.model_dump() for move in self.moves]
        for move, lines in zip(moves, _lines_by_move(turn), strict=False):
            move["held_back"] = any(line["kind"] == "check" for line in lines)
            for call, line in zip(move["calls"], (line for line in lines if line["kind"] == "tool"), strict=False):
                call["fails"] = not line["ok"]
        return RecordedTurn.model_validate({"event": self.event, "moves": moves})


class Recording(Strict):
    made: Literal["scripted", "model-played", "manual"]
    method: str = Field(min_length=1)
    passed: NonNegativeInt | None = None
    """How many checks the recorded run passed. None for all."""
    turns: list[RecordedTurn]


def load_recording(path: Path) -> Recording:
    if not path.is_file():
        raise RelayError(f"There is no recording {path}. Use --live, or make one with --model manual.")
    return Document(path, typed=True).read(Recording)


def as_yaml(value: Strict) -> str:
    return yaml.dump(value.model_dump(exclude_defaults=True), Dumper=_Dumper, sort_keys=False, allow_unicode=True)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


class Replay(Source):
    def __init__(self, recording: Recording, advice: str = RECORD_AGAIN) -> None:
        self.made, self.method = recording.made, recording.method
        self._advice = advice
        self._waiting = list(recording.turns)
        self._playing: dict[str, RecordedTurn] = {}
        self._schemas: dict[str, dict[str, Any]] = {}
        """Of the tools that the model has been offered."""
        self._calls = [call for turn in recording.turns for move in turn.moves for call in move.calls if not call.fails]

    async def move(self, turn: Turn, asked: Asked, aliases: Aliases) -> Say:
        if turn.id not in self._playing:
            if not (recorded := next((each for each in self._waiting if each.event == turn.event), None)):
                raise self._drift(turn.event, "it has no turn for this event")
            self._waiting.remove(recorded)
            self._playing[turn.id] = recorded
        self._schemas |= {tool["name"]: tool["input_schema"] for tool in asked.body.get("tools", ())}
        self._compare(turn)
        moves, number = self._playing[turn.id].moves, len(turn.of("model"))
        if number >= len(moves):
            raise self._drift(turn.event, f"it runs out after {len(moves)} move(s)")
        if lost := [each for each in moves[number].absent_from(asked, aliases) if each not in moves[number].unseen]:
            raise self._drift(turn.event, f"move {number + 1} cites {', '.join(lost)}, which its input does not hold")
        return moves[number].said(aliases)

    async def turn_ended(self, turn: Turn) -> None:
        if recorded := self._playing.get(turn.id):
            self._compare(turn)
            if (played := len(turn.of("model"))) < len(recorded.moves):
                raise self._drift(turn.event, f"the turn ended after {played} of its {len(recorded.moves)} moves")

    async def play_ended(self, passed: int) -> None:
        if self._waiting:
            raise self._drift(self._waiting[0].event, "this event never came")

    def _compare(self, turn: Turn) -> None:
        played = zip(self._playing[turn.id].moves, _lines_by_move(turn), strict=False)
        for number, (move, lines) in enumerate(played, 1):
            for call, line in zip(move.calls, (line for line in lines if line["kind"] == "tool"), strict=False):
                if not (line["ok"] or call.fails):
                    raise self._drift(turn.event, f"{call.tool} in move {number} now fails ({line.get('result')})")
            for line in lines:
                if line["kind"] == "check" and not move.held_back:
                    problems = " ".join(line.get("problems", ()))
                    raise self._drift(turn.event, f"the reply in move {number} is now held back ({problems})")

    def _drift(self, event: str, why: str) -> RelayError:
        """What is gone from the tools is named first, since any other misfit may only follow from it."""
        gone = dict.fromkeys(filter(None, (call.gone_from(self._schemas) for call in self._calls if self._schemas)))
        lead = f"The recording is out of date: it uses {', '.join(gone)}, which this Relay does not offer. It"
        return RelayError(f"{lead if gone else 'The recording'} no longer fits at “{event}”: {why}. {self._advice}")


def _lines_by_move(turn: Turn) -> list[list[dict[str, Any]]]:
    groups: list[list[dict[str, Any]]] = [[]]
    for line in turn.lines:
        groups.append([]) if line["kind"] == "model" else groups[-1].append(line)
    return groups[1:]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)

"""Reasoning that a model writes into its text, between tags, where an endpoint should have kept it apart."""

import re
from typing import Any

_NAME = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reasoning|reflection|scratch_?pad|inner_monologue)"
_CODE_OR_TAG = re.compile(
    rf"""(?<![`~])(?P<fence>`{{3,}}+|~{{3,}}+)[^`\n]{{0,100}}\n(?s:.*?)(?P=fence)
    | (?<!`)(?P<ticks>`++)[^\n]+?(?<!`)(?P=ticks)(?!`)
    | (?P<opens><(?P<opened>{_NAME})(?:\s+[\w-]+=[^<>\n]*+)?\s*> | (?-i:\[THINK\]) | ◁think▷
        | <\|(?:begin_of_thought|start_thinking)\|> | <\|channel>thought
        | (?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>)
    | (?P<closes></(?P<closed>{_NAME})\s*> | (?-i:\[/THINK\]) | ◁/think▷
        | <\|(?:end_of_thought|end_thinking)\|> | <channel\|>
        | (?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>)
    | (?P<empty><{_NAME}\s*/>)""",
    re.VERBOSE | re.IGNORECASE,
)
_WRAPPED = re.compile(
    r"(?:<(answer|final|response)>|<\|begin_of_solution\|>)(?P<said>.*?)(?:</\1>|<\|end_of_solution\|>)?", re.DOTALL
)
"""Models that tag their thoughts may tag the answer after them too."""
_AFTER_A_WORD, _SENTENCE_GOES_ON = re.compile("(?<=[a-z] )"), re.compile(" [a-z]|[.,;:?]")


def without_thoughts(text: str) -> str:
    """A tag in code stays, and so does a lone one that a sentence speaks of."""
    kept: list[str] = []
    unopened, start, position, closable = "", 0, 0, True
    while tag := _CODE_OR_TAG.search(text, position):
        position = tag.end()
        end = None
        if tag["opens"] and closable:  # Or a model that repeats itself has the rest searched for every tag.
            closable = (end := _end_of_thought(text, tag)) is not None
        spoken_of = end is None and _AFTER_A_WORD.match(text, tag.start()) and _SENTENCE_GOES_ON.match(text, position)
        if tag["fence"] or tag["ticks"] or spoken_of:
            continue
        if (before := text[start : tag.start()]).strip():
            # Some chat templates open the thought in the prompt. If nothing follows its end, it was the answer.
            unopened = before if tag["closes"] else ""
        if not tag["closes"]:
            kept.append(before)
        start = position = (end or len(text)) if tag["opens"] else position
    if not start:
        return text
    said = "".join([*kept, text[start:] if text[start:].strip() else unopened]).strip()
    return wrapped["said"].strip() if (wrapped := _WRAPPED.fullmatch(said)) else said


def _end_of_thought(text: str, opening: re.Match[str]) -> int | None:
    """Its own closing tag, else any. Last, one that a stray backtick in the thought makes look like code."""
    name, other = (opening["opened"] or "").lower(), None
    for tag in _CODE_OR_TAG.finditer(text, opening.end()):
        if tag["closes"] and (tag["closed"] or "").lower() == name:
            return tag.end()
        if other and (tag["opened"] or "").lower() == name and tag["opens"]:
            return other
        other = other or (tag.end() if tag["closes"] else None)
    hidden = re.compile(rf"(?<!`)</{re.escape(name)}>", re.IGNORECASE).search(text, opening.end())
    return hidden.end() if hidden else other


def arguments_without_thoughts(value: Any) -> Any:
    """Raises `ValueError` for a text that is all thought, which must not pass for an empty one."""
    match value:
        case str():
            if not (said := without_thoughts(value)) and value:
                raise ValueError("only reasoning")
            return said
        case list():
            return [arguments_without_thoughts(item) for item in value]
        case dict():
            return {name: arguments_without_thoughts(item) for name, item in value.items()}
    return value

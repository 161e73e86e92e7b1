"""What a reply says of Relay's own acts: it must have told whom it says it told, and have a timer for what it promises.

This reads English, so it can only object. Nothing is ever done because of what it finds.
"""

import re
from collections.abc import Iterator, Sequence

from relay.brain.work import Work
from relay.core.links import LINK
from relay.core.text import literal
from relay.graph import Entry, Graph, Index, Kind
from relay.incident.notified import last_told

WROTE_TO = "Wrote to "
_I = r"(?:\bI(?:['\u2019]ve| have)? (?:just |also |already |now )*|(?:^|(?<=[.!] ))[-*\s]*)"
_NAME = r"(?:\[\[[^\]]+\]\]|@?(?-i:[A-Z])[\w-]+(?: (?-i:[A-Z])[\w-]+)?)"
_TOLD = re.compile(
    rf"{_I}(?:told|asked|messaged|pinged|notified|informed|paged|nudged|alerted|briefed|DM['\u2019]?e?d|let"
    rf"|(?:wrote|written|escalated(?: it| this)?|reached out) to) (?P<whom>{_NAME}(?:(?:,| and|, and) {_NAME})*)",
    re.IGNORECASE | re.MULTILINE,
)
_WILL = r"\bI(?:['\u2019]ll| will) (?:also |then )?"
_TIME = (
    r"\b(?:(?:at|by|around) (?:\d|noon)|in (?:\d|an? |half )|tomorrow|tonight|(?:in the|this) (?:morning|afternoon)"
    r"|(?:on|by) (?:mon|tues|wednes|thurs|fri|satur|sun)day)"
)
_PROMISE = re.compile(
    rf"{_WILL}(?:(?P<timed>(?:re-?)?(?:check|look|update|report|get back|follow up|remind|post|ask|ping|let|tell)\b"
    rf"[^.!?\n]{{0,80}}?{_TIME}[\w:]*)|check back|follow up|chase|nudge|remind)",
    re.IGNORECASE,
)
_NOT_OWN_WORDS = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|“[^”\n]*”|\"[^\"\n]*\"|^>[^\n]*", re.DOTALL | re.MULTILINE)
_HANDLE = re.compile(r"“(.+)”|`([^`]+)`|\b([A-Z][A-Z0-9]*-\d+)\b")


async def unbacked(graph: Graph, work: Work, reply: str) -> list[tuple[int, str]]:
    """Where each claim that nothing backs ends, and the objection."""
    names = dict.fromkeys([work.turn.task, *work.effects.tasks])
    tasks = [task for name in names if (task := graph.index.get(name)) and task.kind is Kind.TASK]
    words, found = _own_words(reply), []
    told = set(work.effects.recipients)
    for task in tasks if _TOLD.search(words) else ():
        told.update(last_told(await graph.read(task.name)))
    for end, person in _said_to_be_told(graph.index, words):
        known_as = [literal(name) for name in (person.title, person.ids.get("email")) if name]
        reached = any(name in act for name in known_as for act in work.effects.done if not act.startswith("Held"))
        if not (reached or person.name in told or person.name == work.asker):
            found.append((end, f"Nothing shows that you have written to [[{person.name}]]. Do it, or say what is so."))
    pending = [each for task in tasks for each in task.commitments]
    own = any(not (each.owner or each.news) for each in pending) or any(task.record.next_update for task in tasks)
    for promise in _PROMISE.finditer(words):
        chases = pending and (not promise["timed"] or re.search(r"ask|ping|remind|follow", promise[0]))
        if not (work.effects.timers or own or chases):
            objection = f"Nothing will wake you for “{promise[0]}”. Open a commitment on a task, or do not promise it."
            found.append((promise.end(), objection))
    return sorted(found)


def left_unsaid(done: Sequence[str], reply: str, index: Index) -> list[str]:
    """The acts that the reply does not tell of itself, with everyone who was written to on one line."""
    said = {literal(person.title) for _, person in _said_to_be_told(index, _own_words(reply))}
    titled = LINK.sub(lambda link: literal(page.title) if (page := index.get(link["target"])) else link[0], reply)
    people = [act.removeprefix(WROTE_TO) for act in dict.fromkeys(done) if act.startswith(WROTE_TO)]
    others = [
        act
        for act in dict.fromkeys(done)
        if not (act.startswith(WROTE_TO) or (act.startswith(("Opened", "Created")) and _is_named(act, titled)))
    ]
    unsaid = [title for title in people if title not in said]
    return others + [WROTE_TO + ", ".join(unsaid)] * bool(unsaid)


def _is_named(act: str, reply: str) -> bool:
    return bool(
        (handle := _HANDLE.search(act)) and re.search(rf"{re.escape(handle[handle.lastindex or 0])}(?!\w)", reply)
    )


def _own_words(reply: str) -> str:
    """Without code and quotations, and as long as it was."""
    return _NOT_OWN_WORDS.sub(lambda quoted: "\0" * len(quoted[0]), reply)


def _said_to_be_told(index: Index, words: str) -> Iterator[tuple[int, Entry]]:
    for claim in _TOLD.finditer(words):
        for name in re.finditer(_NAME, claim["whom"]):
            wanted = name[0].lstrip("@").casefold()
            called = [
                person
                for person in index.entries(Kind.PERSON)
                if wanted in (f"[[{person.name}]]", person.title.casefold(), person.title.casefold().partition(" ")[0])
            ]
            if len(called) == 1:
                yield claim.start("whom") + name.end(), called[0]

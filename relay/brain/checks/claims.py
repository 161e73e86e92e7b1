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
_I = r"\bI(?:['\u2019]ve| have)? (?:just |also |already |now )*"
_NAME = r"(?:\[\[[^\]]{1,200}\]\]|@?(?-i:[A-Z])[\w-]+(?: (?-i:[A-Z])[\w-]+)?)"
_NOT_OWNING = r"(?![\w-]|['\u2019]s\b)"
_NO_NEW_CLAUSE = r"(?! (?-i:is|are|was|has|had|will|can|should|owns|[a-z]+(?:s|ed))\b(?<!\bas)(?<!\bthis))"
_TOLD = re.compile(
    rf"(?:{_I}let(?= [^.!?\n]{{1,80}} know)|(?:{_I}|(?:^|(?<=[.!] ))[-* \t]{{0,8}})"
    r"(?:told|asked|messaged|pinged|notified|informed|paged|nudged|alerted|briefed|DM['\u2019]?e?d"
    r"|(?:wrote|written|escalated(?: it| this)?|reached out) to))"
    rf" (?P<whom>{_NAME}{_NOT_OWNING}(?:(?:,| and|, and) {_NAME}{_NOT_OWNING}(?! (?-i:[A-Z])){_NO_NEW_CLAUSE})*)",
    re.IGNORECASE | re.MULTILINE,
)
_SUPPOSING = re.compile(r"\b(?:once|if|unless|until|should|had) $", re.IGNORECASE)
_WILL = r"\bI(?:['\u2019]ll| will) (?:also |then )?"
_HOUR = r"noon|\d\d?(?::\d\d| ?[ap]\.?m\b|(?= ?(?:[.,;!)](?!\d)|$|(?:UTC|o['\u2019]clock|and|to|if|with|today)\b)))"
_SPAN = r"(?:[\d.]+|an?|half an|a few|a couple of|\w+) ?(?:min(?:ute)?|hour|day|week)s?\b|\d+[mhd]\b"
_TIME = (
    rf"\b(?:(?:at|by|around) (?:{_HOUR})|in (?:about )?(?:{_SPAN})|tomorrow|tonight"
    r"|(?:in the|this) (?:morning|afternoon)|(?:on|by) (?:mon|tues|wednes|thurs|fri|satur|sun)day)(?!['\u2019]s)"
)
_PROMISE = re.compile(
    rf"{_WILL}(?:(?P<timed>(?:re-?)?(?:check|look|update|report|get back|follow up|remind|post|ask|ping|let|tell)\b"
    rf"[^.!?\n]{{0,80}}?{_TIME}[\w:]*)|check back|follow up|chase|nudge|remind)",
    re.IGNORECASE | re.MULTILINE,
)
_OFFER = re.compile(r"\bif you(?:['\u2019]d)? (?:want|like|prefer|wish)|\bsay (?:so|the word)\b", re.IGNORECASE)
_NOT_OWN_WORDS = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|“[^”\n]*”|\"[^\"\n]*\"|^>[^\n]*", re.DOTALL | re.MULTILINE)
_HANDLE = re.compile(r"“(.+)”|`([^`]+)`|\b([A-Z][A-Z0-9]*-\d+)\b")


async def unbacked(graph: Graph, work: Work, reply: str) -> list[tuple[int, str]]:
    """Where each claim that nothing backs ends, and the objection."""
    if work.effects.rehearsed:  # The model was told to carry on as if those acts had been done.
        return []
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
    on = {graph.index.task(task.name).name for task in tasks}
    pending = [each for each in graph.index.commitments() if each.task in on and each.is_chased]
    own = any(not (each.owner or each.news) for each in pending)
    own |= any(task.open and task.record.next_update for task in tasks)
    for promise in _PROMISE.finditer(words):
        chases = pending and (not promise["timed"] or re.search(r"ask|ping|remind|follow", promise[0]))
        decided = work.effects.approvals and not promise["timed"]  # The decision wakes the brain.
        if not (work.effects.timers or own or chases or decided or _OFFER.search(_sentence_around(promise))):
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
    unsaid = [title for title in people if title not in said and not _is_said_to_know(title, titled)]
    return others + [WROTE_TO + ", ".join(unsaid)] * bool(unsaid)


def _is_said_to_know(title: str, reply: str) -> bool:
    name = rf"{re.escape(title)}|{re.escape(title.partition(' ')[0])}"
    return bool(re.search(rf"\b(?:{name}) (?:now |also )?(?:knows|(?:is|has been) (?:told|informed|asked))\b", reply))


def _is_named(act: str, reply: str) -> bool:
    return bool(
        (handle := _HANDLE.search(act)) and re.search(rf"{re.escape(handle[handle.lastindex or 0])}(?!\w)", reply)
    )


def _sentence_around(found: re.Match[str]) -> str:
    before, after = found.string[: found.start()][-200:], found.string[found.start() :][:300]
    return re.split(r"[.!?] |\n", before)[-1] + re.split(r"[.!?] |\n", after)[0]


def _own_words(reply: str) -> str:
    """Without code and quotations, and as long as it was."""
    return _NOT_OWN_WORDS.sub(lambda quoted: "\0" * len(quoted[0]), reply)


def _said_to_be_told(index: Index, words: str) -> Iterator[tuple[int, Entry]]:
    for claim in _TOLD.finditer(words):
        if _SUPPOSING.search(words, max(claim.start() - 10, 0), claim.start()):
            continue
        for name in re.finditer(_NAME, claim["whom"]):
            wanted = name[0].lstrip("@").casefold()
            called = [
                person
                for person in index.entries(Kind.PERSON)
                if wanted in (f"[[{person.name}]]", person.title.casefold(), person.title.casefold().partition(" ")[0])
            ]
            if len(called) == 1:
                yield claim.start("whom") + name.end(), called[0]

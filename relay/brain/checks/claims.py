"""What a reply says of Relay's own acts: it must have told whom it says it told, and have a timer for what it promises.

This reads English, so it can only object. Nothing is ever done because of what it finds.
"""

import re
from collections.abc import Iterator, Sequence

from relay.brain.work import Work
from relay.core.text import literal
from relay.graph import Entry, Graph, Index, Kind
from relay.incident.notified import last_told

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
    rf"[^.!?\n]{{0,80}}?{_TIME}[\w:]*)|check back|follow up|chase|nudge|remind"
    r"|(?P<conditional>(?:tell|let|update|notify|inform|message|ping|post|report)\b"
    r"[^.!?,;\n]{0,60}? (?:once|when|as soon as) (?!you\b)[^.!?,;\n\0]{1,120}\b))",
    re.IGNORECASE | re.MULTILINE,
)
_TO_THE_ASKER = re.compile(r"^I\S*(?: \w+){1,3}? (?:you|here|back)\b|ll (?:post|report) ", re.IGNORECASE)
_OFFER = re.compile(r"\bif you(?:['\u2019]d)? (?:want|like|prefer|wish)|\bsay (?:so|the word)\b", re.IGNORECASE)
_NOT_OWN_WORDS = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|“[^”\n]*”|\"[^\"\n]*\"|^>[^\n]*", re.DOTALL | re.MULTILINE)


async def unbacked(graph: Graph, work: Work, reply: str) -> list[tuple[int, str]]:
    """Where each claim that nothing backs ends, and the objection."""
    if work.effects.rehearsed:  # The model was told to carry on as if those acts had been done.
        return []
    names = dict.fromkeys([work.turn.task, *work.effects.tasks])
    tasks = [task for name in names if (task := graph.index.get(name)) and task.kind is Kind.TASK]
    return sorted([*await _untold(graph, work, tasks, reply), *_unheld(graph.index, work, tasks, reply)])


async def _untold(graph: Graph, work: Work, tasks: list[Entry], reply: str) -> list[tuple[int, str]]:
    if not (claims := list(said_to_be_told(graph.index, reply))):
        return []
    told = {work.asker, *work.effects.recipients}
    for task in tasks:
        told.update(last_told(await graph.read(task.name)))
    return [
        (end, f"Nothing shows that you have written to [[{person.name}]]. Do it, or say what is so.")
        for end, person in claims
        if not (person.name in told or _was_reached(person, work.effects.done))
    ]


def _was_reached(person: Entry, done: Sequence[str]) -> bool:
    """By an act other than a message, such as a page or a request for approval."""
    known_as = [literal(name) for name in (person.title, person.ids.get("email")) if name]
    return any(name in act for name in known_as for act in done if not act.startswith("Held"))


def _unheld(index: Index, work: Work, tasks: list[Entry], reply: str) -> Iterator[tuple[int, str]]:
    on, effects = {index.task(task.name).name for task in tasks}, work.effects
    pending = [each for each in index.commitments() if each.task in on and each.is_chased]
    if effects.timers or any(not (each.owner or each.news) for each in pending):
        return
    updates = any(task.open and task.record.next_update for task in tasks)
    for promise in _PROMISE.finditer(_own_words(reply)):
        if promise["timed"]:
            woken = updates or bool(pending and re.search(r"ask|ping|remind|follow", promise[0]))
        elif promise["conditional"]:
            # News of what is under way comes back to whoever asked. Telling anyone else takes a commitment.
            woken = bool(_TO_THE_ASKER.search(promise[0])) and any((updates, pending, effects.done))
        else:
            woken = any((updates, pending, effects.approvals))
        if not (woken or _OFFER.search(_sentence_around(promise))):
            advice = "Open a commitment on a task, or do not promise it."
            yield promise.end(), f"Nothing will wake you for “{promise[0]}”. {advice}"


def _sentence_around(found: re.Match[str]) -> str:
    before, after = found.string[: found.start()][-200:], found.string[found.start() :][:300]
    return re.split(r"[.!?] |\n", before)[-1] + re.split(r"[.!?] |\n", after)[0]


def _own_words(reply: str) -> str:
    """Without code and quotations, and as long as it was."""
    return _NOT_OWN_WORDS.sub(lambda quoted: "\0" * len(quoted[0]), reply)


def said_to_be_told(index: Index, reply: str) -> Iterator[tuple[int, Entry]]:
    words = _own_words(reply)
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

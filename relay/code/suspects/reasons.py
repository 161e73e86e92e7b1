"""A commit's clues in an engineer's words."""

from collections.abc import Iterator, Mapping, Sequence

from relay.code.locate.report import Report, listing
from relay.code.suspects.clues import Clue
from relay.code.suspects.edits import Edit
from relay.code.suspects.scope import Scope

WORTH_SAYING = 0.5  # In log odds.

_VERBS = {"A": "adds", "D": "deletes", "R": "moves"}
_FILE_TIES = ("file's frames", "file's paths", "file's messages")


def reasons(
    edit: Edit, clues: Mapping[str, Clue], points: Mapping[str, float], report: Report, scope: Scope
) -> list[str]:
    """First what it did, and the firmest tie of that to the report. Then whatever else counts against it."""
    if clues["not code"].strength == 1:
        return [f"{_VERBS.get(edit.status, 'changes')} {edit.path}, which is not product code"]
    said = {name: clue.basis for name, clue in clues.items() if points[name] >= WORTH_SAYING}
    functions = listing(edit.patch.functions[:2]) if edit.status == "M" and len(edit.patch.functions) <= 2 else ""
    deed = f"{_VERBS.get(edit.status, 'changes')} {functions and f'{functions} in '}{edit.path}"
    ties = sorted((name for name in said if name in _FILE_TIES), key=lambda name: -points[name])
    topics = report.topics([*clues["lines"].basis, *clues["path"].basis, *clues["surroundings"].basis])
    if ties:
        deed += f", which {said[ties[0]][0]}"
    elif topics and points["lines"] + points["path"] + points["surroundings"] >= WORTH_SAYING:
        deed += f", where the code deals with {topics}"
    elif "file" in said:
        deed += f", which elsewhere deals with {report.topics(said['file'])}"
    return [deed, *_others(said, report, scope)]


def _others(said: Mapping[str, Sequence[str]], report: Report, scope: Scope) -> Iterator[str]:
    if "at the frame" in said:
        yield f"the change is at or near line {said['at the frame'][0]}"
    if "names" in said:
        yield f"touches {listing(said['names'][:3])}, which the report names"
    if "text" in said:
        yield f'adds or removes the text "{said["text"][0]}"'
    if "message" in said:
        yield f"its message speaks of {report.topics(said['message'])}"
    elif "tests and notes" in said:
        yield f"its tests or notes speak of {report.topics(said['tests and notes'])}"
    yield from said.get("just before", ())
    if "service" in said:
        yield f"{'is' if scope.paths else 'seems by its path to be'} in the code of {scope.service or 'the service'}"

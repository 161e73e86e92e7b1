"""What ties a commit, or its edit of one file, to a report. Each clue has a strength, and says why."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from relay.code.history import covers
from relay.code.locate.corpus import Corpus, is_left_out, prior_of
from relay.code.locate.rank import Tally
from relay.code.locate.report import Report, listing
from relay.code.locate.signals import Signals
from relay.code.locate.terms import words
from relay.code.suspects.edits import Edit
from relay.code.suspects.scope import Scope
from relay.code.suspects.window import Landing

MESSAGE_CHARS = 2000
NEAR_LINES = 10

_VERBS = {"A": "adds", "D": "deletes", "R": "moves"}


class Clue(NamedTuple):
    strength: float
    why: str = ""


def verb(edit: Edit) -> str:
    return _VERBS.get(edit.status, "changes")


class Clues:
    def __init__(self, corpus: Corpus, report: Report, signals: Signals, tally: Tally, scope: Scope) -> None:
        self.corpus = corpus
        self._report = report
        self._tally = tally
        self._scope = scope
        # A word that today's code lacks may be just what a commit removed.
        self._weights = {word: signals.weights.get(word, stress) for word, stress in report.words.items()}
        self._norm = math.hypot(*self._weights.values()) or 1
        self._service = set(words(re.sub(r"(?i)service|svc", " ", scope.service)))

    def of_commit(self, landing: Landing) -> dict[str, Clue]:
        title = landing.pull_request.title if landing.pull_request else ""
        message = f"{landing.commit.subject}\n{title}\n{landing.commit.body[:MESSAGE_CHARS]}"
        return {"message": self._about(words(message), 20, "its message speaks of")}

    def of_edit(self, landing: Landing, edit: Edit) -> dict[str, Clue]:
        patch, path = edit.patch, edit.path
        file = self.corpus.by_path.get((landing.tree, path))
        known = self._tally.of(file) if file else {}
        clues = {
            "size": Clue(math.log(2 + patch.added + patch.removed)),
            "not code": Clue(1 if is_left_out(path) else 2 - 2 * prior_of(path)),
            "path": self._about(words(path), 6, f"{verb(edit)} {path}, which is named for"),
            "diff": self._about(patch.words, 100, f"the lines that it changes in {path} deal with"),
            "names": self._names(edit),
            "service": self._in_service(landing, path),
        }
        if found := known.get("words"):
            clues["file"] = Clue(found.strength, f"{verb(edit)} {path}, which {found.why}")
        if direct := [known[signal] for signal in ("frames", "paths", "messages") if signal in known]:
            best = max(direct, key=lambda evidence: evidence.strength)
            clues["pointed at"] = Clue(best.strength, f"{verb(edit)} {path}, which {best.why}")
        frame = known.get("frames")
        if (
            frame
            and isinstance(line := frame.anchor, int)
            and any(abs(at - line) <= NEAR_LINES for at, _ in patch.lines)
        ):
            clues["at the frame"] = Clue(frame.strength, f"its change is at or near line {line}")
        return clues

    def _about(self, counts: Counter[str], usual_length: int, why: str) -> Clue:
        damping = 1.2 * (0.5 + 0.5 * counts.total() / usual_length)
        shared = self._weights.keys() & counts.keys()
        points = {word: self._weights[word] * counts[word] / (counts[word] + damping) for word in sorted(shared)}
        topics = self._report.topics(_strongest_first(points))
        return Clue(sum(points.values()) / self._norm, f"{why} {topics}")

    def _names(self, edit: Edit) -> Clue:
        marks = edit.patch.marks
        said = [phrase for phrase in self._report.phrases if phrase in marks]
        named = [term for term, stress in (self._report.symbols | self._report.strings).items() if stress >= 1]
        found = [term[1:] for term in named if term in marks]
        if found:
            return Clue(1, f"changes {listing(found[:3])} in {edit.path}, which the report names")
        return Clue(min(len(said) / 3, 1), f'changes the text "{said[0][1:]}" in {edit.path}' if said else "")

    def _in_service(self, landing: Landing, path: str) -> Clue:
        whose = self._scope.service or "the service"
        if self._scope.paths:
            forms = (path, f"{landing.tree.name}/{path}")
            inside = any(covers(own.strip("/"), form) for own in self._scope.paths for form in forms)
            return Clue(inside, f"is in the code of {whose}")
        share = len(self._service & words(path).keys()) / max(len(self._service), 1)
        return Clue(share, f"is in code that is named like {whose}")


def _strongest_first(points: Mapping[str, float]) -> Iterable[str]:
    return sorted(points, key=lambda word: -points[word])

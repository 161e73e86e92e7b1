"""Adding up the clues. Each edit of a file has odds of being the fault, and a commit has those of all its edits."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

from relay.code.history import Commit
from relay.code.locate.corpus import File
from relay.code.locate.signals import Evidence
from relay.code.suspects.clues import Clue, Clues, verb
from relay.code.suspects.edits import Edit
from relay.code.suspects.scope import Scope
from relay.code.suspects.window import Landing, PullRequest
from relay.code.tree import Tree

# In log odds, for each unit of a clue's strength.
WEIGHTS = {
    "pointed at": 3,
    "at the frame": 2,
    "names": 2,
    "service": 1.5,
    "message": 2,
    "path": 2,
    "diff": 2,
    "file": 1.5,
    "size": 0.5,
    "not code": -3,
    "files": -0.4,
    "age": -0.5,
}
DIRECT = ("pointed at", "at the frame", "names")
TOPICAL = ("message", "path", "diff", "file")
NO_EDITS = -8
REASONS = 3


class Strength(IntEnum):
    NONE = 0  # Nothing ties it to the report, or it came too late.
    WEAK = 1  # It is about the same things.
    STRONG = 2  # It changed a file, name or text that the report points at.


@dataclass(frozen=True)
class Suspect:
    tree: Tree
    commit: Commit
    score: float  # Its share of the suspicion, supposing that the cause is in the window.
    strength: Strength
    why: list[str]  # The most telling first.
    paths: list[str]  # All that it changed, the likeliest first.
    landed: datetime  # For a commit of a merged branch, the time of the merge.
    live: datetime | None  # When it was deployed, if the caller knew.
    pull_request: PullRequest | None
    ruled_out: bool  # It went live after the onset.


class Lineup:
    def __init__(self, window: Mapping[Landing, list[Edit]], clues: Clues, scope: Scope) -> None:
        self._corpus = clues.corpus
        self._live = {landing: scope.went_live(landing.commit.sha) for landing in window}
        self._late = {each for each in window if scope.onset and (self._live[each] or each.at) > scope.onset}
        ages = self._ages()
        self.commit_clues = {
            landing: clues.of_commit(landing)
            | {"files": Clue(math.log(len(edits) or 1)), "age": Clue(math.log(1 + ages.get(landing, 0)))}
            for landing, edits in window.items()
        }
        self.edit_clues = {
            landing: {edit: clues.of_edit(landing, edit) for edit in edits} for landing, edits in window.items()
        }
        self._odds = {
            landing: {edit: math.exp(_points(self.commit_clues[landing]) + _points(own)) for edit, own in edits.items()}
            for landing, edits in self.edit_clues.items()
        }
        self._totals = {
            landing: sum(odds.values()) or math.exp(_points(self.commit_clues[landing]) + NO_EDITS)
            for landing, odds in self._odds.items()
        }
        self._sum = sum(total for landing, total in self._totals.items() if landing not in self._late)

    def suspects(self) -> list[Suspect]:
        order = sorted(self._totals, key=lambda landing: (landing in self._late, -self._totals[landing]))
        return [self._suspect(landing) for landing in order]

    def files(self) -> Iterator[Evidence]:
        """The files that the likely commits changed."""
        edits: dict[File, list[tuple[float, Landing, Edit]]] = defaultdict(list)
        for landing, own in self._odds.items():
            for edit, odds in own.items():
                if landing not in self._late and (file := self._corpus.by_path.get((landing.tree, edit.path))):
                    edits[file].append((odds / self._sum, landing, edit))
        for file, shares in edits.items():
            _, landing, edit = max(shares, key=lambda share: share[0])
            why = f"was changed on {landing.at:%Y-%m-%d} in {landing.commit.sha[:7]}"
            line = edit.patch.lines[0][0] if edit.patch.lines else None
            yield Evidence(file, math.sqrt(sum(share for share, _, _ in shares)), why, line)

    def _ages(self) -> dict[Landing, int]:
        """How many deploys, or steps of a branch, came between each commit and the trouble."""
        moments = {
            landing: (live, 0) if live else (landing.at, -landing.step)
            for landing, live in self._live.items()
            if landing not in self._late
        }
        order = {moment: age for age, moment in enumerate(sorted(set(moments.values()), reverse=True))}
        return {landing: order[moment] for landing, moment in moments.items()}

    def _suspect(self, landing: Landing) -> Suspect:
        edits = sorted(self._odds[landing], key=lambda edit: -self._odds[landing][edit])
        clues = self.commit_clues[landing] | (self.edit_clues[landing][edits[0]] if edits else {})
        late, live = landing in self._late, self._live[landing]
        strength = Strength.NONE if late else _strength(clues)
        why = _reasons(clues)
        if late:
            why = [f"{'went live' if live else 'landed'} after the trouble began"]
        elif not edits and len(landing.commit.parents) > 1:
            why = ["merges commits that are listed on their own"]
        elif not why:
            why = [f"{verb(edits[0])} {edits[0].path}; nothing ties it to the report" if edits else "changes no file"]
        score = 0 if late else round(self._totals[landing] / self._sum, 4)
        paths = [edit.path for edit in edits]
        return Suspect(
            landing.tree, landing.commit, score, strength, why, paths, landing.at, live, landing.pull_request, late
        )


def _points(clues: Mapping[str, Clue]) -> float:
    return sum(WEIGHTS[name] * clue.strength for name, clue in clues.items())


def _strength(clues: Mapping[str, Clue]) -> Strength:
    if clues.get("not code", Clue(1)).strength >= 1:
        return Strength.NONE
    if any(clues[name].strength >= 0.5 for name in DIRECT if name in clues):
        return Strength.STRONG
    return Strength.WEAK if _points({name: clues[name] for name in TOPICAL if name in clues}) >= 2 else Strength.NONE


def _reasons(clues: Mapping[str, Clue]) -> list[str]:
    points = {name: WEIGHTS[name] * clue.strength for name, clue in clues.items() if clue.why}
    return [clues[name].why for name in sorted(points, key=lambda name: -points[name])[:REASONS] if points[name] > 0.3]

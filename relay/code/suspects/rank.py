"""Adding up the clues. Each edit of a file has odds of being the fault, and a commit has those of all its edits."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

from relay.code.history import Commit
from relay.code.locate.corpus import File
from relay.code.locate.report import Report
from relay.code.locate.signals import Evidence
from relay.code.suspects.clues import Clue, Clues, not_code
from relay.code.suspects.edits import Edit
from relay.code.suspects.reasons import reasons
from relay.code.suspects.window import Landing, PullRequest
from relay.code.tree import Tree

# In log odds, for each unit of a clue's strength.
DIRECT = {"file's frames": 4, "at the frame": 2, "file's paths": 3, "file's messages": 2, "names": 3, "text": 2}
TOPICAL = {"message": 6} | dict.fromkeys(("tests and notes", "path", "lines", "surroundings", "file"), 3)
CIRCUMSTANTIAL = {
    "service": 2.5,
    "just before": 1,
    "size": 0.35,
    "rewrites": 0.7,
    "not code": -3.5,
    "breadth": -0.3,
    "age": -0.8,
}
WEIGHTS: dict[str, float] = DIRECT | TOPICAL | CIRCUMSTANTIAL
NO_EDITS = -8
STRONG_FROM, WEAK_FROM = 1.9, 5.5  # Points from direct clues, and from those and topical ones.
FEW_COMMITS, USUAL_COMMITS = 5, 50

# By the number of a commit's parents.
_WITHOUT_EDITS = ("is where this history starts", "changes no file", "merges commits that are listed on their own")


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
    def __init__(self, window: Mapping[Landing, list[Edit]], clues: Clues) -> None:
        self._clues, scope = clues, clues.scope
        self._live = {landing: scope.went_live(landing.commit.sha) for landing in window}
        self._late = {each for each in window if scope.too_late and (self._live[each] or each.at) > scope.too_late}
        # The more commits there are, the better the best of them fits by chance.
        self._weak_from = WEAK_FROM + 0.7 * math.log(max(len(window) - len(self._late), FEW_COMMITS) / USUAL_COMMITS)
        ages = self._ages()
        self.commit_clues = {
            landing: clues.of_commit(landing, edits) | {"age": Clue(math.log(1 + ages.get(landing, 0)))}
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
                if landing not in self._late and (file := self._clues.corpus.by_path.get((landing.tree, edit.path))):
                    edits[file].append((odds / self._sum, landing, edit))
        for file, shares in edits.items():
            _, landing, edit = max(shares, key=lambda share: share[0])
            why = f"was changed on {landing.at:%Y-%m-%d} in {landing.commit.sha[:7]}"
            topics = self.edit_clues[landing][edit].get("lines", Clue(0)).basis
            line = edit.patch.line_with(topics[0] if topics else "") if edit.status != "A" else None
            yield Evidence(file, math.sqrt(sum(share for share, _, _ in shares)), why, line)

    def just_changed(self) -> File | None:
        """The likeliest file of the newest commits that changed any code."""
        edits = [
            (-self.commit_clues[landing]["age"].strength, odds, file)
            for landing, own in self._odds.items()
            for edit, odds in own.items()
            if landing not in self._late and not_code(edit.path) < 1
            if (file := self._clues.corpus.by_path.get((landing.tree, edit.path)))
        ]
        return max(edits, key=lambda each: each[:2])[2] if edits else None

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
        late, live = landing in self._late, self._live[landing]
        strength = Strength.NONE
        if late:
            why = [f"{'went live' if live else 'landed'} after the trouble began"]
        elif edits:
            clues = self.commit_clues[landing] | self.edit_clues[landing][edits[0]]
            points = {name: WEIGHTS[name] * clue.strength for name, clue in clues.items()}
            strength = _strength(clues, self._clues.report, self._weak_from)
            why = reasons(edits[0], clues, points, self._clues.report, self._clues.scope)
        else:
            why = [_WITHOUT_EDITS[min(len(landing.commit.parents), 2)]]
        score = 0 if late else round(self._totals[landing] / self._sum, 4)
        paths = [edit.path for edit in edits]
        return Suspect(
            landing.tree, landing.commit, score, strength, why, paths, landing.at, live, landing.pull_request, late
        )


def _points(clues: Mapping[str, Clue]) -> float:
    return sum(WEIGHTS[name] * clue.strength for name, clue in clues.items())


def _strength(clues: Mapping[str, Clue], report: Report, weak_from: float) -> Strength:
    if clues["not code"].strength == 1:
        return Strength.NONE
    direct = _points({name: clues[name] for name in DIRECT if name in clues})
    if direct >= STRONG_FROM:
        return Strength.STRONG
    ideas: dict[str, float] = defaultdict(float)
    for name, weight in TOPICAL.items():
        for idea, share in report.pooled(clues[name].parts).items():
            ideas[idea] += weight * share
    # Any window shares some word with any report, so the best is discounted.
    topical = math.fsum(ideas.values()) - max(ideas.values(), default=0) / 3
    return Strength.WEAK if direct + topical >= weak_from else Strength.NONE

"""What ties a commit, or its edit of one file, to a report. Each clue has a strength, and keeps what it rests on."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from relay.code.history import covers
from relay.code.locate.corpus import Corpus, is_left_out, prior_of
from relay.code.locate.rank import Tally
from relay.code.locate.report import Report
from relay.code.locate.signals import Signals
from relay.code.locate.terms import words, words_of, words_of_line
from relay.code.suspects.edits import Edit, Patch
from relay.code.suspects.scope import Scope
from relay.code.suspects.window import Landing

MESSAGE_CHARS = 2000
HALF_AS_FRESH_MINUTES = 120
MOST_TOPICAL = 0.7
NEAR_LINES = 10
SHORTEST_RUN = 2  # Of three-word phrases: four words in a row.


class Clue(NamedTuple):
    strength: float
    parts: Mapping[str, float] = {}  # The words, names or facts behind it, each with its share.

    @property
    def basis(self) -> list[str]:
        return sorted(self.parts, key=lambda part: (-self.parts[part], part))


def not_code(path: str) -> float:
    """1 for tests, docs and lock files, a half for settings."""
    return 1 if is_left_out(path) else 2 - 2 * prior_of(path)


class Clues:
    def __init__(self, corpus: Corpus, report: Report, signals: Signals, tally: Tally, scope: Scope) -> None:
        self.corpus = corpus
        self.report = report
        self.scope = scope
        self._signals = signals
        self._tally = tally
        self._service = set(words(re.sub(r"(?i)service|svc", " ", scope.service)))
        service = self._service | set(words(scope.service))
        self._weights = _weights(report, signals, service)
        self._whole = cache(lambda file: self._about(signals.counts(file), 600, file.blob.length))
        # Names that are written like code: max_connections matches maxConnections and MAX_CONNECTIONS.
        self._names = {
            word: spelling
            for word, spelling in report.spellings.items()
            if word in report.words and word not in service and re.search(r"[^\W_]_|[a-z][A-Z]", spelling)
        }
        marked = (term for term, stress in (report.symbols | report.strings).items() if stress >= 1)
        self._marks = {term for term in marked if term[1:] != scope.service}
        self._phrases = set(report.phrases)

    def of_commit(self, landing: Landing, edits: Sequence[Edit]) -> dict[str, Clue]:
        commit, pull = landing.commit, landing.pull_request
        title = pull.title if pull and pull.title not in commit.subject else ""
        notes = [edit.patch.words for edit in edits if not_code(edit.path) == 1]
        shared: Counter[str] = Counter()
        for counts in notes:
            shared.update({word: counts[word] for word in self._weights.keys() & counts.keys()})
        return {
            "message": self._about(words_of_line(f"{commit.subject}\n{title}\n{commit.body[:MESSAGE_CHARS]}"), 20),
            "tests and notes": self._about(shared, 200, sum(counts.total() for counts in notes)),
            "breadth": Clue(math.log(len(edits) or 1)),
            "just before": self._just_before(landing),
        }

    def of_edit(self, landing: Landing, edit: Edit) -> dict[str, Clue]:
        patch, path = edit.patch, edit.path
        clues = {
            "size": Clue(math.log(2 + patch.added + patch.removed)),
            "rewrites": Clue(patch.removed > 0),
            "not code": Clue(not_code(path)),
        }
        if not_code(path) == 1:  # Its words have counted for the commit.
            return clues
        clues |= {
            "path": self._about(words_of_line(path), 6),
            "lines": self._about(patch.words, 100),
            "surroundings": self._about(patch.nearby, 150),
            "names": self._named(patch),
            "text": self._quoted(patch),
            "service": self._in_service(landing, path),
        }
        file = self.corpus.by_path.get((landing.tree, path))
        clues["file"] = self._whole(file) if file else Clue(0)
        for signal, evidence in (self._tally.of(file) if file else {}).items():
            if signal in ("frames", "paths", "messages"):
                clues[f"file's {signal}"] = Clue(evidence.strength, {evidence.why: 1})
            line = evidence.anchor
            if (
                signal == "frames"
                and isinstance(line, int)
                and any(abs(n - line) <= NEAR_LINES for n, _ in patch.lines)
            ):
                clues["at the frame"] = Clue(evidence.strength, {str(line): 1})
        return clues

    def _about(self, counts: Mapping[str, int], usual_length: int, length: int = 0) -> Clue:
        """BM25, levelled off: no number of like words should outweigh a stack trace."""
        if not (shared := self._weights.keys() & counts.keys()):
            return Clue(0)
        damping = 0.3 + 0.3 * (length or sum(counts.values())) / usual_length
        points = {word: self._weights[word] * counts[word] / (counts[word] + damping) for word in shared}
        total = math.fsum(self.report.pooled(points).values())
        return Clue(MOST_TOPICAL * math.tanh(total / MOST_TOPICAL), points)

    def _just_before(self, landing: Landing) -> Clue:
        live = self.scope.went_live(landing.commit.sha)
        if not (self.scope.onset and self.scope.too_late) or (live or landing.at) > self.scope.too_late:
            return Clue(0)
        minutes = max((self.scope.onset - (live or landing.at)).total_seconds() / 60, 0)
        when = f"{minutes:.0f} min before the trouble began" if minutes >= 1 else "as the trouble began"
        fact = f"{'went live' if live else 'landed'} {when if self.scope.onset_known else f'{minutes:.0f} min ago'}"
        return Clue(1 / (1 + minutes / HALF_AS_FRESH_MINUTES), {fact: 1})

    def _named(self, patch: Patch) -> Clue:
        """The functions, settings, routes and codes of the report that the patch touches."""
        rarity = self._signals.rarity
        found = {self._names[word]: rarity(word) for word in self._names.keys() & patch.words.keys()}
        for term in self._marks & patch.marks:
            found.setdefault(term[1:], min(rarity(term), rarity((words_of(term[1:]) or (term,))[-1])))
        return Clue(1 - math.prod(1 - 0.8 * min(share, 1) ** 2 for share in found.values()), found)

    def _quoted(self, patch: Patch) -> Clue:
        """The longest run of the report's words in a string that the patch adds or removes."""
        if len(shared := self._phrases & patch.marks) < SHORTEST_RUN:
            return Clue(0)
        runs: list[list[str]] = [[]]
        for phrase in filter(shared.__contains__, self.report.phrases):
            three = phrase[1:].split()
            if runs[-1][-2:] == three[:2]:
                runs[-1].append(three[2])
            else:
                runs.append(three)
        longest = max(runs, key=len)
        return Clue(min((len(longest) - 3) / 2, 1), {" ".join(longest[:14]): 1})

    def _in_service(self, landing: Landing, path: str) -> Clue:
        if self.scope.paths:
            forms = (path, f"{landing.tree.name}/{path}")
            return Clue(any(covers(own.strip("/"), form) for own in self.scope.paths for form in forms))
        if not self._service:
            return Clue(0)
        own = words_of_line(f"{landing.tree.name}/{path}")
        return Clue(
            sum(any(_begins_alike(word, other) for other in own) for word in self._service) / len(self._service) / 2
        )


def _weights(report: Report, signals: Signals, service: set[str]) -> dict[str, float]:
    """Scaled so that long and short reports give like figures."""
    # A word that today's code lacks may be what a commit removed. The service's name has a clue of its own.
    weights = {
        word: signals.weights.get(word, stress / 2)
        for word, stress in report.words.items()
        if service.isdisjoint((word, report.idea(word)))
    }
    held = [weight for word, weight in weights.items() if word in signals.weights]
    norm = max(math.hypot(*held), sum(held) / 4, math.hypot(*weights.values()) / 2)
    return {word: weight / norm for word, weight in weights.items()}


def _begins_alike(word: str, other: str) -> bool:
    return word == other or (len(word) > 3 and other.startswith(word))

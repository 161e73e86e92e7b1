"""The kinds of evidence that tie a file to a report. Each gives a strength from 0 to about 1, and says why."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from textwrap import shorten
from typing import NamedTuple

from relay.code.locate.corpus import Corpus, File
from relay.code.locate.report import Report
from relay.code.locate.terms import words, words_of
from relay.code.locate.vocabulary import SMALL_TALK

WORDS_SCORED = 60
FILES_BY_WORDS = 200


class Evidence(NamedTuple):
    file: File
    strength: float
    why: str
    anchor: int | str | None = None  # The line that it is about, or a term on that line.
    words: Sequence[str] = ()  # They end the reason, which is written out only for the few files that are shown.


def relative(found: Sequence[Evidence]) -> list[Evidence]:
    """Scaled so that the best has a strength of 1."""
    best = max((each.strength * each.file.prior for each in found), default=0) or 1
    return [each._replace(strength=each.strength / best) for each in found]


class Signals:
    def __init__(self, corpus: Corpus, report: Report) -> None:
        self._corpus = corpus
        self._report = report
        self._holders = corpus.holders([*report.words, *report.symbols, *report.strings, *report.phrases])
        held = (word for word in report.words if word in self._holders)
        # Where the report's own word is all over the code, another word for it says no more.
        weights = {word: report.words[word] * min(self.rarity(word), self.rarity(report.idea(word))) for word in held}
        self.weights = dict(sorted(weights.items(), key=lambda pair: -pair[1]))
        self._telling = [(word, self._holders[word]) for word in islice(self.weights, WORDS_SCORED)]

    def rarity(self, term: str) -> float:
        """A term that today's code lacks is as rare as can be: a commit may have just removed it."""
        return self._corpus.rarity(len(self._holders[term])) if term in self._holders else 1

    def telling_words(self, file: File, among: int) -> dict[str, float]:
        """Of the report's most telling words, those that the file has."""
        best = islice(self.weights.items(), among)
        return {word: weight for word, weight in best if file.blob.id in self._holders[word]}

    def counts(self, file: File) -> dict[str, int]:
        """How often the file has each of the report's most telling words."""
        blob = file.blob.id
        return {word: counts[blob] for word, counts in self._telling if blob in counts}

    def reason(self, evidence: Evidence) -> str:
        return f"{evidence.why} {self._report.topics(evidence.words)}".strip()

    def words(self) -> Iterator[Evidence]:
        damping, idea = self._corpus.damping, self._report.idea
        scores: dict[int, float] = defaultdict(float)
        for _, alike in groupby(sorted(islice(self.weights, WORDS_SCORED), key=idea), idea):
            own: dict[int, float] = {}
            for word in alike:  # As in Report.pooled.
                weight, counts = self.weights[word], self._holders[word]
                points = {blob: weight * count / (count + damping[blob]) for blob, count in counts.items()}
                own |= points | {blob: math.hypot(own[blob], points[blob]) for blob in own.keys() & points.keys()}
            for blob, share in own.items():
                scores[blob] += share
        files = self._corpus.files_of(scores)
        best = heapq.nsmallest(FILES_BY_WORDS, files, key=lambda file: (-scores[file.blob.id] * file.prior, file.path))
        for file in best:
            strength = scores[file.blob.id] / (scores[best[0].blob.id] * best[0].prior)
            yield Evidence(file, strength, "deals with", words=list(self.counts(file)))

    def file_names(self) -> Iterator[Evidence]:
        """A word that many files use may still be rare in their paths, and then it says which one is about it."""
        most = max(self._report.words.values(), default=1)
        shares: dict[File, dict[str, float]] = defaultdict(dict)
        for word, stress in self._report.words.items():
            parts = self._corpus.by_path_word.get(word, {})
            weight = stress / most * self._corpus.rarity(len(parts))
            for file, part in parts.items():
                shares[file][word] = weight * part
        for file in heapq.nlargest(FILES_BY_WORDS, shares, key=lambda file: sum(shares[file].values()) * file.prior):
            own = shares[file]
            likest = sorted(own, key=own.__getitem__, reverse=True)
            # Squared: one word in a path is often chance, and two seldom are.
            yield Evidence(
                file, min(math.fsum(self._report.pooled(own).values()) ** 2, 1), "has a path that matches", words=likest
            )

    def definitions(self) -> Iterator[Evidence]:
        return self._names(self._report.symbols, "defines")

    def strings(self) -> Iterator[Evidence]:
        return self._names(self._report.strings, "has the string")

    def messages(self) -> Iterator[Evidence]:
        runs: dict[File, list[list[str]]] = defaultdict(list)
        previous: Mapping[int, int] = {}
        for phrase in self._report.phrases:
            holders = self._holders.get(phrase, {})
            for file in self._corpus.files_of(holders):
                if file.blob.id in previous and runs[file][-1][-1].endswith(phrase[1:].rpartition(" ")[0]):
                    runs[file][-1].append(phrase)
                else:
                    runs[file].append([phrase])
            previous = holders
        shares = {phrase: self._share(phrase) for phrase in self._holders.keys() & self._report.phrases}
        for file, own in runs.items():
            total, run = max((sum(shares[phrase] for phrase in run), run) for run in own)
            text = " ".join([run[0][1:], *(phrase.rpartition(" ")[2] for phrase in run[1:12])])
            if len(run) > 1 or len(words(text).keys() - SMALL_TALK.keys()) > 1:  # "This is a" is anybody's.
                yield Evidence(file, min(total / 4, 1), f'has the text "{text}"', run[0])

    def frames(self) -> Iterator[Evidence]:
        ours = ((frame, files) for frame in self._report.frames if (files := frame.files(self._corpus)))
        for depth, (frame, files) in enumerate(ours, 1):
            for file, sureness in files.items():
                line = frame.line if file.path.endswith(frame.names[-1]) else None
                where = f" at line {line}" if line else ""
                why = f"is in the stack trace{where}{', as the innermost frame of this code' if depth == 1 else ''}"
                yield Evidence(file, sureness / math.sqrt(depth), why, line)

    def paths(self) -> Iterator[Evidence]:
        """One of a long list says less than one that is named alone."""
        named = [(place, files) for place in self._report.mentions if (files := place.files(self._corpus))]
        for place, files in named:
            why = f"is named in the report, as {'/'.join(place.names[-3:])}"
            yield from (Evidence(file, sureness / len(named) ** 0.25, why) for file, sureness in files.items())

    def imports(self, leaders: Mapping[File, float]) -> Iterator[Evidence]:
        """The cause is often one step beyond the file that shows the symptom, or behind the test that does."""
        for leader, score in leaders.items():
            files = {file for module in leader.blob.imports.split() for file in self._imported(leader, module)}
            for file in files - {leader}:
                strength = score / max(leaders.values()) / math.sqrt(len(files))
                yield Evidence(file, strength, f"is imported by {leader.path}")

    def functions(self, defined: Mapping[File, Mapping[str, int]]) -> list[Evidence]:
        """Of the names that each file defines, with their lines, the one that says most of what the report says."""

        def fit(name: str) -> float:
            parts = set(words_of(name))
            return math.fsum(self.weights.get(word, 0) for word in parts) / math.pow(len(parts) or 1, 0.25)

        best = {file: max(names, key=fit) for file, names in defined.items() if names}
        return relative(
            [Evidence(file, fit(name), f"defines {name}", defined[file][name]) for file, name in best.items()]
        )

    def history(self, files: Iterable[File]) -> list[Evidence]:
        found = ((file, *file.tree.past.about(file.path, self._report.words)) for file in files)
        return relative([Evidence(file, fit, f'was changed for "{_brief(subject)}"') for file, fit, subject in found])

    def _share(self, term: str) -> float:
        """A clue is split among the files that have it. Tests that repeat it hardly count."""
        return 1 / max(sum(file.prior**2 for file in self._corpus.files_of(self._holders[term])), 1)

    def _names(self, stress: Mapping[str, float], verb: str) -> Iterator[Evidence]:
        shares: dict[File, dict[str, float]] = defaultdict(dict)
        for term in filter(self._holders.__contains__, stress):
            share = stress[term] * self._share(term)
            for file in self._corpus.files_of(self._holders[term]):
                shares[file][term] = share
        for file, own in shares.items():
            total, best = sum(own.values()), heapq.nlargest(3, own, key=own.__getitem__)
            yield Evidence(file, total / (total + 2), f"{verb} {', '.join(term[1:] for term in best)}", best[0])

    def _imported(self, importer: File, module: str) -> list[File]:
        names = [name for name in re.split(r"/" if "/" in module else r"[.:\\]", module) if name.strip(".")]
        for known in filter(None, (names, names[:-1])):  # The last name may be of something inside the file.
            files, _ = self._corpus.resolve([*importer.path.split("/")[:-1], *known])
            if files := [file for file in files if file.tree is importer.tree]:
                return files if len(files) == 1 else []
        return []


def _brief(subject: str) -> str:
    return shorten(subject, 60, placeholder="…")

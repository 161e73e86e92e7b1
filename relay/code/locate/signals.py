"""The kinds of evidence that tie a file to a report. Each gives a strength from 0 to about 1, and says why."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from textwrap import shorten
from typing import NamedTuple

from relay.code.locate.corpus import Corpus, File
from relay.code.locate.report import Report
from relay.code.locate.terms import words_of

WORDS_SCORED = 100
FILES_BY_WORDS = 200


class Evidence(NamedTuple):
    file: File
    strength: float
    why: str
    anchor: int | str | None = None  # The line that it is about, or a term on that line.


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
        weights = {word: report.words[word] * corpus.rarity(len(self._holders[word])) for word in held}
        self.weights = dict(sorted(weights.items(), key=lambda pair: -pair[1]))

    def rarity(self, term: str) -> float:
        """A term that today's code lacks is as rare as can be: a commit may have just removed it."""
        return self._corpus.rarity(len(self._holders[term])) if term in self._holders else 1

    def telling_words(self, file: File, among: int) -> dict[str, float]:
        """Of the report's most telling words, those that the file has."""
        best = islice(self.weights.items(), among)
        return {word: weight for word, weight in best if file.blob.id in self._holders[word]}

    def words(self) -> Iterator[Evidence]:
        damping = self._corpus.damping
        scores: dict[int, float] = defaultdict(float)
        for word, weight in islice(self.weights.items(), WORDS_SCORED):
            for blob, count in self._holders[word].items():
                scores[blob] += weight * count / (count + damping[blob])
        files = self._corpus.files_of(scores)
        best = heapq.nsmallest(FILES_BY_WORDS, files, key=lambda file: (-scores[file.blob.id] * file.prior, file.path))
        for file in best:
            why = f"deals with {self._report.topics(self.telling_words(file, WORDS_SCORED))}"
            yield Evidence(file, scores[file.blob.id] / (scores[best[0].blob.id] * best[0].prior), why)

    def file_names(self) -> Iterator[Evidence]:
        most = max(self._report.words.values(), default=1)
        shares: dict[File, dict[str, float]] = defaultdict(dict)
        for word, stress in self._report.words.items():
            for file, part in self._corpus.by_name_word.get(word, {}).items():
                shares[file][word] = self.weights.get(word, stress) / most * part
        for file, own in shares.items():
            word = max(own, key=own.__getitem__)
            yield Evidence(file, min(sum(own.values()), 1), f"is named like {self._report.spellings.get(word, word)}")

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
        for place in self._report.mentions:
            for file, sureness in place.files(self._corpus).items():
                yield Evidence(file, sureness, f"is named in the report, as {'/'.join(place.names[-3:])}")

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

"""What earlier commits said about each file. Their subjects use people's words for what the code does."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping

from relay.code.locate.terms import words
from relay.code.objects import Objects, decode

COMMITS = 2000
SWEEPING = 30  # A commit to more files than this says little about any of them.


class Past:
    def __init__(self, objects: Objects, head: str) -> None:
        options = (f"--max-count={COMMITS}", "--no-merges", "--min-parents=1", "--no-renames", "--name-only", "-z")
        output = decode(objects.run("log", *options, "--format=%x00%x01%s", head, ok=(0, 128)))
        self._subjects: dict[str, list[tuple[str, frozenset[str], float]]] = defaultdict(list)
        self._holders: Counter[str] = Counter()
        self._count = 0
        for record in output.split("\0\1")[1:]:
            subject, _, listing = record.partition("\0\n")
            if 0 < len(paths := [path for path in listing.split("\0") if path]) <= SWEEPING:
                said = frozenset(words(subject))
                self._holders.update(said)
                self._count += 1
                for path in paths:
                    self._subjects[path].append((subject, said, 1 / math.sqrt(len(paths))))

    def about(self, path: str, stress: Mapping[str, float]) -> tuple[float, str]:
        """How much the file's commits speak of these words, and the subject that does most."""
        commits = self._subjects.get(path, ())
        counts: dict[str, float] = defaultdict(float)
        best, wanted = (0.0, ""), set(stress)
        for subject, said, share in commits:
            if shared := said & wanted:
                best = max(best, (math.fsum(stress[word] * self._rarity(word) for word in shared) * share, subject))
                for word in shared:
                    counts[word] += share
        damping = 0.5 + 0.15 * len(commits)  # A file that is always changing has been said to do everything.
        return math.fsum(stress[word] * self._rarity(word) * n / (n + damping) for word, n in counts.items()), best[1]

    def _rarity(self, word: str) -> float:
        return math.log((self._count + 1) / (self._holders[word] + 0.5))

"""The files that locate ranks. All statistics come from these alone, whatever else the index has seen."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from relay.code.locate.index import Blob, Index
from relay.code.locate.terms import words_of_line
from relay.code.objects import Entry
from relay.code.tree import Tree

K1, B = 1.2, 0.75  # BM25's usual constants.
FOLDER_PART = 0.7

_LEFT_OUT = re.compile(
    r"(^|/)(node_modules|bower_components|_?vendor(ed)?|third[_-]?party|site-packages|\.?venv|\.yarn|Pods)/"
    r"|^dist/|[.-](min|\d+\.\d+\.\d+)\.(js|css)$"
    r"|\.(map|lock|svg|po|pot|snap|png|jpe?g|gif|ico|pdf|woff2?|ttf|mo|gz|zip|jar)$"
    r"|(^|/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$"
)
_SUPPORTING = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__mocks__|testdata|fixtures|e2e|docs?|benchmarks?|benches)/"
    r"|^(?!.*\bsrc/)(.*/)?(examples?|samples?)/|(^|/)(test_[^/]*|conftest\.py)$|[._-](test|spec)\.\w+$|Tests?\.\w+$"
    r"|\.(md|mdx|rst|txt|adoc|csv|tsv|log|ipynb|d\.ts|pyi|pb\.go)$|(^|/)[A-Z][A-Z_-]+$|(^|/)(CHANGE|HISTORY|NEWS|README|LICENSE)"
    r"|(^|/)(changelog[^/]*|\.changeset|\.github|\.circleci|\.buildkite)/|\.[1-8]$|\.stories\.\w+$"
    r"|(^|/)(locales?|i18n|l10n|lang|translations?)/(.*/)?([^/]*\.(json|ya?ml|ini|toml|properties|xlf)|translations\.\w+)$"
)
_SETTINGS = re.compile(r"\.(ya?ml|toml|json|ini|cfg|conf|xml|properties|mod)$|(^|/)\.?[^./]+$")
_STANDS_FOR_FOLDER = ("__init__", "index", "mod")


@dataclass(frozen=True, eq=False, slots=True)
class File:
    tree: Tree
    path: str
    blob: Blob
    prior: float

    @property
    def module(self) -> list[str]:
        """The path as an import would name it."""
        *folders, name = self.path.split("/")
        stem = name.rpartition(".")[0] or name
        return folders if stem in _STANDS_FOR_FOLDER and folders else [*folders, stem]


class Corpus:
    def __init__(self, trees: Sequence[Tree], index: Index) -> None:
        self.trees = list(trees)
        self.files = _files(trees, index)
        average = sum(file.blob.length for file in self.files) / max(len(self.files), 1)
        self.damping = {file.blob.id: K1 * (1 - B + B * file.blob.length / average) for file in self.files}
        self.by_path_word: dict[str, dict[File, float]] = defaultdict(dict)  # With the word's part in the path.
        self.by_path = {(file.tree, file.path): file for file in self.files}
        self._index = index
        self._by_blob: dict[int, list[File]] = defaultdict(list)
        self._by_name: dict[str, list[File]] = defaultdict(list)
        self._by_folder: dict[tuple[Tree, str], list[File]] = defaultdict(list)
        for file in self.files:
            self._by_folder[file.tree, file.path.rpartition("/")[0]].append(file)
            self._by_blob[file.blob.id].append(file)
            *folders, stem = file.module
            for name in {file.path.rpartition("/")[2].lower(), stem.lower()}:
                self._by_name[name].append(file)
            for word in words_of_line("/".join(folders)):
                self.by_path_word[word][file] = FOLDER_PART
            for word in (name_words := words_of_line(stem)):
                self.by_path_word[word][file] = 1 / math.sqrt(len(name_words))

    def holders(self, terms: Iterable[str]) -> dict[str, dict[int, int]]:
        """For each term that occurs, how often it does in each blob."""
        found = dict(self._index.postings(terms))
        for counts in found.values():
            for other in set(counts).difference(self.damping):
                del counts[other]
        return {term: counts for term, counts in found.items() if counts}

    def files_of(self, blobs: Iterable[int]) -> list[File]:
        return [file for blob in blobs for file in self._by_blob[blob]]

    def rarity(self, holders: int) -> float:
        """BM25's inverse document frequency, scaled so that a term of only one file has 1."""
        return math.log((len(self.files) + 1) / (holders + 0.5)) / math.log((len(self.files) + 1) / 1.5)

    def members(self, file: File) -> list[File]:
        """The file, or all the files beside it if it stands for its folder."""
        folder, _, name = file.path.rpartition("/")
        if not folder or name.partition(".")[0] not in _STANDS_FOR_FOLDER:
            return [file]
        return self._by_folder[file.tree, folder]

    def resolve(self, names: Sequence[str]) -> tuple[list[File], int]:
        """The files whose path or module name shares the longest ending with these names, and its length."""
        wanted = [name.lower() for name in reversed(names)]
        shared = {}
        for file in self._by_name.get(wanted[0], ()) if wanted else ():
            own = file.path.split("/") if f"/{file.path.lower()}".endswith(f"/{wanted[0]}") else file.module
            pairs = zip(wanted, reversed([file.tree.name, *own]), strict=False)
            shared[file] = len(list(takewhile(lambda pair: pair[0] == pair[1].lower(), pairs)))
        longest = max(shared.values(), default=0)
        return [file for file, length in shared.items() if length == longest], longest


@lru_cache(maxsize=50_000)
def is_left_out(path: str) -> bool:
    return bool(_LEFT_OUT.search(path))


@lru_cache(maxsize=50_000)
def prior_of(path: str) -> float:
    """Tests, docs, examples and translations repeat a report's words, and are seldom its cause."""
    return 0.5 if _SUPPORTING.search(path) else 0.75 if _SETTINGS.search(path) else 1


def _files(trees: Sequence[Tree], index: Index) -> list[File]:
    def entries(tree: Tree) -> dict[str, Entry]:
        return {path: entry for path, entry in tree.readable.items() if not is_left_out(path)}

    with ThreadPoolExecutor(1) as pool:  # The next repository is listed while this one is indexed.
        listings = {tree: pool.submit(entries, tree) for tree in trees}
        blobs = index.blobs(
            (tree.objects, {entry.blob: entry.size or 0 for entry in listing.result().values()})
            for tree, listing in listings.items()
        )
    return [
        File(tree, path, blobs[entry.blob], prior_of(path))
        for tree, listing in listings.items()
        for path, entry in listing.result().items()
        if blobs[entry.blob].length
    ]

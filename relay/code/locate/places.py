"""The stack frames and paths in a report, and the files that they mean."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from relay.code.locate.corpus import Corpus, File

AMBIGUOUS = 5  # A place that fits more files than this says nothing.
PATH_DEPTH = 30

_PLACE = re.compile(
    r"""(?<![\w.$@+~/\\-])
    # A JVM frame gives a package in place of folders.
    (?:at[ ](?:[\w.@-]+/+)*(?P<package>(?:\w+\.)*)[\w$]+\.[\w$<>-]+\((?=\w+\.\w+:\d))?
    (?P<path>[\w.$@+~/\\-]+(?:[\[(][\w.]+[\])][/\\][\w.$@+~/\\-]+)*)
    (?:
        (?::|\\?"?,?[ ](?:on[ ])?line[ ]|:line[ ]|[ ]in[ ]\S+[ ]at[ ]line[ ]|\#L|\((?=\d+,))(?P<line>\d{1,7})
      | (?P<unnumbered>[ ]in[ ][\w<>]+\()
    )?""",
    re.VERBOSE,
)
_INNERMOST_LAST = re.compile(r"most recent call last|\.py\\?\", line \d|^\S+\.py:\d+: (?:in \w|\w+$)", re.MULTILINE)
_INSTALLED = re.compile(
    r".*(?:^|/)(?:(?:site|dist)-packages|node_modules|gems|vendor|pkg/mod|registry/src/[^/]+|rustc/\w+|local/go/src"
    r"|lib/(?:python|ruby/)[\d.]+)/"
)
_EXCEPTION = re.compile(r"(?:Error|Exception|Warning)$")  # Where it is defined is seldom where it is raised.
_VERSION = re.compile(r"(?:@v|-)\d+\.\d[^/]*(?=/)")


@dataclass(frozen=True)
class Place:
    names: tuple[str, ...]  # A path's folders and file, or one dotted module name.
    line: int | None
    needed: int  # How many of the last names a file must share.

    def files(self, corpus: Corpus) -> dict[File, float]:
        """The files that this may mean, and how surely."""
        *folders, name = self.names
        files, shared = corpus.resolve(self.names)
        if not files and name.endswith(".js"):  # Perhaps compiled from TypeScript.
            files, shared = corpus.resolve([*folders, name.removesuffix(".js")])
        if not files and not folders and not _EXCEPTION.search(name):
            return _module_files(corpus, name.split("."))
        if shared < self.needed or len(files) > AMBIGUOUS:
            return {}
        sure = shared > 1 or not folders
        return {file: (1 if sure or "/" not in file.path else 0.5) / len(files) for file in files}


def places_in(text: str) -> tuple[list[Place], list[Place]]:
    """Stack frames, innermost first, and the paths that are only mentioned."""
    frames: list[Place] = []
    mentions: list[Place] = []
    for section in reversed(unquote(text).split("Caused by:")):  # The JVM prints the root cause last.
        for found in _PLACE.finditer(section):
            if place := _place(found):
                (frames if found["line"] or found["unnumbered"] else mentions).append(place)
    if _INNERMOST_LAST.search(text):
        frames.reverse()
    return list(dict.fromkeys(frames)), list(dict.fromkeys(mentions))


def _place(found: re.Match[str]) -> Place | None:
    path = (found["package"] or "").replace(".", "/") + found["path"].replace("\\", "/").rstrip("./")
    installed = _INSTALLED.match(path)
    inside = _VERSION.sub("", path[installed.end() :]) if installed else path
    names = tuple(name for name in inside.split("/") if name.strip("."))[-PATH_DEPTH:]
    if not names or not {".", "/"} & set(path):
        return None
    # A library's utils.js is not ours, nor is the runtime's Thread.java, nor a folder in a URL.
    needed = min(len(names), 3) if installed else 2 if found["package"] or "." not in names[-1] else 1
    return Place(names, int(found["line"]) if found["line"] else None, needed)


def _module_files(corpus: Corpus, names: list[str]) -> dict[File, float]:
    """A name like shop.billing.Invoice.total starts with a module. A package stands for all of its files."""
    for end in range(min(len(names), PATH_DEPTH), 1, -1):
        files, shared = corpus.resolve(names[:end])
        if shared > 1 and len(files) <= AMBIGUOUS:
            members = [member for file in files for member in corpus.members(file)]
            return dict.fromkeys(members, 1 / len(members) ** 0.5)
    return {}

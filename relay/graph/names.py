"""What pages are called, and where they live."""

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache

from relay.graph.problems import BadEdit

GRAPH = "graph"
_NAME_CHARS = 60  # At four bytes each, still a legal file name.
_NOT_IN_A_LINK = re.compile(r"[\[\]|#]")
_NOT_A_LETTER = re.compile(r"[\W_]+")


class Kind(StrEnum):
    PERSON = "person"
    TASK = "task"
    NOTE = "note"
    RUNBOOK = "runbook"

    @property
    def folder(self) -> str:
        return "team" if self is Kind.PERSON else f"{self}s"


_KINDS = {kind.folder: kind for kind in Kind}


def kind_of(path: str) -> Kind:
    return _KINDS.get(path.split("/")[1].casefold(), Kind.NOTE)


def is_markdown(path: str) -> bool:
    return path.startswith(f"{GRAPH}/") and path.lower().endswith(".md") and "/." not in path


def is_page(path: str) -> bool:
    return is_markdown(path) and "/_" not in path


def is_misnamed_page(path: str) -> bool:
    """Notepad adds `.txt` to the name that was typed."""
    return path.lower().endswith((".md.txt", ".markdown", ".mdx")) and "/_" not in path


@lru_cache(maxsize=4096)
def address(reference: str) -> str:
    """`[[Team/Marcus.md|him]]` gives `team/marcus`."""
    target = reference.strip().removeprefix("[[").removesuffix("]]").partition("|")[0].partition("#")[0]
    # In a table, the bar is written `\|`.
    return unicodedata.normalize("NFC", target.rstrip("\\").strip().casefold()).removesuffix(".md")


def place_of(path: str) -> str:
    """A file's address. A folder such as `C#` has signs that a link cannot hold."""
    return address(_NOT_IN_A_LINK.sub("-", path))


def stem_of(path: str) -> str:
    return address(path.rpartition("/")[2])


def letters(name: str) -> str:
    """`KubePodDown`, `kube-pod-down` and `Kube pod down` are one spelling."""
    return _NOT_A_LETTER.sub("", name.casefold())


@lru_cache(maxsize=4096)
def name_of(reference: str) -> str:
    return address(reference).rpartition("/")[2]


def page_name(text: str) -> str:
    """A name that is safe as a file's and in a link."""
    return _slug(text)[:_NAME_CHARS].rstrip("-") or "untitled"


def new_path(kind: Kind, name: str) -> str:
    place = address(name).removeprefix(f"{GRAPH}/").removeprefix(f"{kind.folder}/")
    parts = place.split("/")
    if len(parts) > 4 or any(page_name(part) != re.sub(r"[_.-]+", "-", part) for part in parts):
        raise BadEdit(f"{name!r} cannot name a page: use letters, digits and hyphens, such as {page_name(name)!r}.")
    return f"{GRAPH}/{kind.folder}/{place}.md"


def _slug(text: str) -> str:
    folded = unicodedata.normalize("NFC", text.casefold())
    return "-".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded).split())

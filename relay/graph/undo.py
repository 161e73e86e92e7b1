"""Taking back commits while keeping what was written after them."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from relay.graph.problems import Conflict
from relay.graph.repository import Commit
from relay.graph.store import Edit, Store

_OPENER = re.compile(rb"## |[\w-]+:\s*$")
"""A heading, or a key with a list below it."""


def plan_undo(store: Store, commits: Sequence[Commit]) -> dict[str, Edit]:
    edits: dict[str, Edit] = {}
    for commit in reversed(commits):
        for path in store.repository.touched(commit.sha):
            if path not in edits:
                edits[path] = Edit(saved := store.files.read(path), saved)
            before, after = store.repository.contents([f"{commit.sha}^:{path}", f"{commit.sha}:{path}"])
            now = edits[path].after
            if now in (before, after):
                reverted = before
            elif before is None or after is None or now is None or (reverted := _revert(before, after, now)) is None:
                raise Conflict(
                    f"Nothing was undone, because later edits changed what {commit.sha[:8]} wrote in {path}: "
                    "undo those first, or edit the page by hand."
                )
            edits[path] = Edit(edits[path].before, reverted)
    return {path: edit for path, edit in edits.items() if edit.before != edit.after}


def _revert(before: bytes, after: bytes, now: bytes) -> bytes | None:
    """Unlike a merge, this minds only the changed lines themselves, and not their neighbours."""
    old, new, current = (text.splitlines(keepends=True) for text in (before, after, now))
    moved = {a + n: b + n for a, b, size in _compare(new, current).get_matching_blocks() for n in range(size)}
    later = set(range(len(current))) - set(moved.values())
    dropped: set[int] = set()
    restored: dict[int, bytes] = {}
    for tag, old_start, old_end, start, end in _compare(old, new).get_opcodes():
        if tag == "equal":
            continue
        if any(n not in moved and new[n].strip() for n in range(start, end)):
            return None
        lines = [moved[n] for n in range(start, end) if n in moved]
        place = lines[0] if lines else next((moved[n] + 1 for n in reversed(range(start)) if n in moved), 0)
        restored[place] = restored.get(place, b"") + b"".join(map(_ended, old[old_start:old_end]))
        dropped.update(lines)
    dropped -= _still_needed(current, dropped, later)
    result = [restored.get(n, b"") + (b"" if n in dropped else line) for n, line in enumerate([*current, b""])]
    return b"".join(result)


def _still_needed(lines: list[bytes], dropped: set[int], later: set[int]) -> set[int]:
    """The headings and keys, with the blank lines around them, under which something was written later."""
    needed: set[int] = set()
    opener = -1
    for number, line in enumerate(lines):
        if _OPENER.match(line):
            opener = number
        elif number in later and line.strip() and opener in dropped and _is_under(lines[opener], line):
            needed.update(n for n in (opener - 1, number + 1) if 0 <= n < len(lines) and not lines[n].strip())
            needed.add(opener)
    return needed


def _ended(line: bytes) -> bytes:
    return line if line.endswith((b"\n", b"\r")) else line + b"\n"


def _is_under(opener: bytes, line: bytes) -> bool:
    return opener.startswith(b"#") or line.lstrip().startswith(b"- ")


def _compare(first: list[bytes], second: list[bytes]) -> SequenceMatcher[bytes]:
    return SequenceMatcher(None, [line.rstrip() for line in first], [line.rstrip() for line in second])

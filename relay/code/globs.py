"""Path patterns as CODEOWNERS writes them: like .gitignore, without negation or character ranges."""

import re
from fnmatch import fnmatchcase


class Glob:
    def __init__(self, pattern: str) -> None:
        parts = [_for_fnmatch(part) for part in pattern.strip("/").split("/")]
        if "/" not in pattern.rstrip("/"):
            parts.insert(0, "**")
        self._children_only = pattern.endswith("/*")
        if pattern.endswith("/"):
            parts.append("*")
        self._parts = [*parts[:-1], "*"] if parts[-1] == "**" else parts

    def matches(self, path: str) -> bool:
        names = path.split("/")
        reached = {0}  # How many names the pattern so far can consume. Unlike one regex, this cannot blow up.
        for part in self._parts:
            if part == "**":
                reached = set(range(min(reached), len(names) + 1))
            else:
                reached = {count + 1 for count in reached if count < len(names) and fnmatchcase(names[count], part)}
            if not reached:
                return False
        return len(names) in reached or not self._children_only


def _for_fnmatch(part: str) -> str:
    def plain(found: re.Match[str]) -> str:
        character = found[0][-1]
        return f"[{character}]" if character in "*?[" else character

    return re.sub(r"\\.|\[", plain, part)

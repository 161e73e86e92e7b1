"""The parts of a long text that the model is shown. Only those are redacted, since that takes a second a megabyte."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, islice
from typing import NamedTuple

from relay.policy.redaction import Redactor

# Gravest first.
_TROUBLES = (
    r"fatal|panic|critical|emerg|segfault|segmentation fault|out of ?memory|oom.?kill",
    r"error|exception|traceback|severe|\[crit\]|[ \[]err[ :!\]]|\" 5\d\d ",
    r"warn|fail|timed out|refused|denied|killed|unable to|cannot|could not",
)
_NONE = r"""(?!\w{0,4}"?[=:] ?(?:0\b|null|nil|none|false|""|\[\]))"""
"""As in `errors=0`."""
_GRADES = [re.compile(f"(?:{words}){_NONE}") for words in _TROUBLES]
_TROUBLE = re.compile(f"(?:{'|'.join(_TROUBLES)}){_NONE}")
_VARYING = re.compile(r"\b[^\W\d]*+\d\w*+")
_SAME_DIGITS = str.maketrans("2346789", "1111111")
"""But for the 0 of `errors=0` and the 5 of a status."""
_TRACE = re.compile(r".*+(?:\n(?:[ \t]|Caused by).*+)*+\n?")
_LINE_CHARS, _PASSAGE_CHARS, _NOTE_CHARS = 300, 1_500, 110
_SLICE_CHARS = 200_000
"""A pattern holds the interpreter's lock while it runs, so it gets this much at a time."""
_MOST_KINDS = 5_000
"""Of each grade."""
_MOST_MATCHES = 60


class _Passage(NamedTuple):
    start: int
    end: int
    note: str = ""


@dataclass
class _Kind:
    """Lines that differ only in their numbers and ids."""

    grade: int
    first: int
    count: int = 0


@dataclass(frozen=True)
class LongText:
    text: str
    redactor: Redactor

    def digest(self, size: int) -> str:
        """All of it if it fits. Else its start, its end, and the first of each kind of error between them."""
        text = self.text
        if len(text) <= size:
            return self.redactor.text(text)
        head, tail = self._line_end(0, size // 6), self._line_start(len(text), size // 3)
        room = size - head - (len(text) - tail) - 2 * _NOTE_CHARS
        errors: list[_Passage] = []
        for kind in (kinds := self._kinds(head, tail)):
            share = min(
                max(room // (len(kinds) - len(errors)), _LINE_CHARS + _NOTE_CHARS) - _NOTE_CHARS, _PASSAGE_CHARS
            )
            start, end, _ = self._around(kind.first, share)
            if room < end - start + _NOTE_CHARS:
                break
            room -= end - start + _NOTE_CHARS
            errors.append(_Passage(start, end, f"[{kind.count - 1:,} more like it follow]" * (kind.count > 1)))
        tail = min(tail, self._line_start(len(text), len(text) - tail + room))
        shown = self._joined([_Passage(0, head), *sorted(errors), _Passage(tail, len(text))])
        return shown + f"\n[{len(kinds) - len(errors):,} more kinds of error were left out]" * (
            len(errors) < len(kinds)
        )

    def onwards(self, offset: int, size: int) -> str:
        return self._joined([_Passage(offset, self._line_end(offset, size))])

    def matches(self, wanted: str, offset: int, size: int) -> str:
        """The lines that have that text, in any case. It is not found inside a secret, which could else be guessed."""
        found: list[_Passage] = []
        wanted = _lower(wanted)
        places = self._lines_with(re.compile(re.escape(wanted)), offset, len(self.text), len(wanted))
        for at in islice(places, _MOST_MATCHES):
            if found and at + len(wanted) <= found[-1].end:
                continue
            passage = self._around(at, _PASSAGE_CHARS)
            if wanted in _lower(self.redactor.part(self.text, passage.start, passage.end)):
                found.append(passage)
                if (size := size - (passage.end - passage.start) - _NOTE_CHARS) < _PASSAGE_CHARS:
                    break
        if not found:
            return "[No matches]"
        more = next(places, None)
        return self._joined(found) + ("\n[No more matches]" if more is None else f"\n[More from offset {more}]")

    def _kinds(self, start: int, end: int) -> list[_Kind]:
        """The gravest first, and among equals the commonest and the rarest in turn."""
        grades: list[dict[str, _Kind]] = [{} for _ in _GRADES]
        classify = lru_cache(_MOST_KINDS)(_classify)
        for at in self._lines_with(_TROUBLE, start, end):
            line = self.text[self._line_start_near(at) : at + _LINE_CHARS // 2].partition("\n")[0].lower()
            grade, shape = classify(line.translate(_SAME_DIGITS))
            known = grades[grade]
            if shape in known or len(known) < _MOST_KINDS:
                known.setdefault(shape, _Kind(grade, at)).count += 1
        kinds = sorted((kind for known in grades for kind in known.values()), key=lambda k: (k.grade, -k.count))
        equals = [list(group) for _, group in groupby(kinds, lambda kind: kind.grade)]
        return [group[~(n // 2) if n % 2 else n // 2] for group in equals for n in range(len(group))]

    def _lines_with(self, pattern: re.Pattern[str], start: int, end: int, longest: int = 40) -> Iterator[int]:
        """Where it first matches in each line, or in each stretch of a long one."""
        at = start
        for base in range(start, end, _SLICE_CHARS):
            stop = min(base + _SLICE_CHARS, end)
            lower = _lower(self.text[base : stop + longest])  # Much quicker to search than any case.
            while (match := pattern.search(lower, max(at - base, 0))) and (at := base + match.start()) < stop:
                yield at
                at = self.text.find("\n", at, at + _LINE_CHARS // 2) + 1 or at + _LINE_CHARS // 2

    def _around(self, at: int, size: int) -> _Passage:
        """The line, with the stack trace under it."""
        start = self._line_start_near(at)
        trace = _TRACE.match(self.text, start, start + size)
        return _Passage(start, trace.end() if trace else start)

    def _line_start_near(self, at: int) -> int:
        earliest = max(at - _LINE_CHARS // 2, 0)
        return self.text.rfind("\n", earliest, at) + 1 or earliest

    def _line_end(self, start: int, size: int) -> int:
        """Where at most `size` characters end: with a line, unless that would lose half of them."""
        if (end := start + size) >= len(self.text):
            return len(self.text)
        return self.text.rfind("\n", end - size // 2, end) + 1 or end

    def _line_start(self, end: int, size: int) -> int:
        start = max(end - size, 0)
        return self.text.find("\n", start, start + size // 2) + 1 or start

    def _joined(self, passages: list[_Passage]) -> str:
        parts, done, line = [], 0, 1
        for start, end, note in [*passages, _Passage(len(self.text), len(self.text))]:
            if start > done:
                first, line = line, line + self.text.count("\n", done, start)
                last = line - (self.text[start - 1] == "\n")
                parts.append(f"[Left out: lines {first:,} to {last:,}, offset {done} to {start}]")
            if end > (start := max(start, done)):
                parts += [self.redactor.part(self.text, start, end).removesuffix("\n"), *[note] * bool(note)]
                line, done = line + self.text.count("\n", start, end), end
        return "\n".join(parts)


def _classify(line: str) -> tuple[int, str]:
    """Its grade, and what is left without its numbers and ids."""
    grade = next((n for n, words in enumerate(_GRADES) if words.search(line)), len(_GRADES) - 1)
    return grade, _VARYING.sub("", line)


def _lower(text: str) -> str:
    return text.replace("İ", "I").lower()  # The one letter whose lower case is longer.

"""The small edits that a write is made of. Each turns a page's normalised text into its next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from relay.core.limits import PAGE_BYTES, PAGE_RESERVE_BYTES
from relay.graph import commitments
from relay.graph.commitments import Commitment, State
from relay.graph.frontmatter import add_to_field, read_front_matter, set_field, texts
from relay.graph.names import Kind, kind_of, stem_of
from relay.graph.pages import FILE_BYTES, TOO_LARGE, decode, prose_bytes
from relay.graph.problems import BadEdit, BrokenPage, Conflict
from relay.graph.record import Value, as_field, key_for
from relay.graph.text import LEVEL, Outline, Section, in_style_of, inert, normalise, one_line, outline, title_key


@dataclass(frozen=True)
class Create:
    kind: Kind
    fields: Mapping[str, str | list[str] | None]
    body: str = ""
    private: bool = False
    """A task that begins a private incident. Name it with `private_name`."""

    def apply(self, text: str, path: str) -> str:
        if text:
            raise Conflict(f"{path} already exists: edit it, or choose another name.")
        text = "---\n---\n"
        for key, value in self.fields.items():
            text = set_field(text, key, value)
        body = normalise(self.body).strip("\n").rstrip()
        return f"{text}{body}\n" if body else text


@dataclass(frozen=True)
class Append:
    section: str
    text: str

    def apply(self, text: str, path: str) -> str:
        if not inert(self.text):
            return text
        text, sections = _with_section(text, self.section)
        section = sections[-1]
        held = text[section.start : section.end]
        end = section.start + (held.index("\n", len(held.rstrip())) + 1 if held.strip() else 0)
        return _splice(text, end, end, f"{inert(self.text, section.level)}\n")


@dataclass(frozen=True)
class SetSection:
    section: str
    text: str

    def apply(self, text: str, path: str) -> str:
        text, (section, *others) = _with_section(text, self.section)
        if others:
            raise BadEdit(
                f"The page has {len(others) + 1} sections called {self.section!r}: replace exact text instead."
            )
        held, content = text[section.start : section.end], inert(self.text, section.level)
        if not held.strip():
            return _splice(text, section.start, section.start, content and f"{content}\n")
        start = section.start + len(held) - len(held.lstrip("\n"))
        end = section.start + held.index("\n", len(held.rstrip())) + 1
        return _splice(text, start, end, content and f"{content}\n")


@dataclass(frozen=True)
class Replace:
    old: str
    new: str

    def apply(self, text: str, path: str) -> str:
        old = normalise(self.old)
        if not old or old not in text:
            raise BadEdit(f"That text is not in {path}: read the page again and copy the text exactly.")
        if text.find(old) != text.rfind(old):
            raise BadEdit(f"That text occurs {max(text.count(old), 2)} times in {path}: include more of its context.")
        return text.replace(old, normalise(self.new))


@dataclass(frozen=True)
class SetField:
    key: str
    value: str | list[str] | None

    def apply(self, text: str, path: str) -> str:
        return set_field(text, self.key, self.value)


@dataclass(frozen=True)
class SetRecord:
    values: Mapping[str, Value]
    """By the names of `Record`. None takes one away."""

    def apply(self, text: str, path: str) -> str:
        _require_task(path, "a record")
        for name, value in self.values.items():
            text = set_field(text, key_for(name, read_front_matter(text).fields), as_field(value))
        return text


@dataclass(frozen=True)
class Bind:
    surface: str

    def apply(self, text: str, path: str) -> str:
        _require_task(path, "surfaces")
        if self.surface.replace(",", " ").split() != [self.surface]:
            raise BadEdit(f"{self.surface!r} is not a surface: give one key, such as linear:issue:BG-42.")
        bound = " ".join(texts(read_front_matter(text).fields.get("surfaces"))).replace(",", " ")
        if self.surface.casefold() in bound.casefold().split():
            return text
        return add_to_field(text, "surfaces", self.surface)


@dataclass(frozen=True)
class AddCommitment:
    """It gets the page's next number. One that is already open there is not added again."""

    commitment: Commitment

    def apply(self, text: str, path: str) -> str:
        _require_task(path, "commitments")
        name = stem_of(path)
        wanted = replace(self.commitment, task=name, page=name, number=0)
        if any(replace(each, number=0) == wanted for each in _commitments(text, path)):
            return text
        wanted = replace(wanted, number=commitments.next_number(text, _outline(text)))
        return _holding(wanted, Append(commitments.SECTION, wanted.line).apply(text, path), path)


@dataclass(frozen=True)
class ChangeCommitment:
    id: str
    changes: Mapping[str, Any]
    """By the names of `Commitment`."""

    @classmethod
    def closing(cls, id: str, state: State, outcome: str = "") -> "ChangeCommitment":
        return cls(id, {"state": state, "outcome": outcome})

    def apply(self, text: str, path: str) -> str:
        items = commitments.items(text, _outline(text), stem_of(path))
        named = [(line, old) for line, old, _ in items if isinstance(old, Commitment) and old.id == self.id]
        revised = [(line, old) for line, old in named[-1:] if self._revises(old)]
        for line, old in reversed([(line, old) for line, old in named if old.is_open] or revised):
            if (new := replace(old, **self.changes)) == old:
                continue
            before, after = text[: line.start()], text[line.end() :]
            if old.is_open and not new.is_open and self.changes.keys() <= {"state", "outcome"}:
                text = before + commitments.ticked(line, new) + after
            else:
                number = old.number or commitments.next_number(text, _outline(text))
                new = replace(new, number=number)
                text = _holding(new, before + line["indent"] + new.line + after, path)
        return text

    def _revises(self, closed: Commitment) -> bool:
        """It can be opened again, or end as its issue did. A chase must not undo a tick that was made meanwhile."""
        state = self.changes.get("state", closed.state)
        return state is State.OPEN or bool(closed.issue and {state, closed.state} == {State.KEPT, State.DROPPED})


def _commitments(text: str, path: str) -> list[Commitment]:
    read = (item.read for item in commitments.items(text, _outline(text), stem_of(path)))
    return [each for each in read if isinstance(each, Commitment)]


def _holding(wanted: Commitment, text: str, path: str) -> str:
    if wanted not in _commitments(text, path):
        raise BadEdit(
            f"This cannot be kept as a commitment: {wanted.line}. Give a date, and the names of people's pages."
        )
    return text


Operation: TypeAlias = (
    Create | Append | SetSection | Replace | SetField | SetRecord | Bind | AddCommitment | ChangeCommitment
)


def apply_all(path: str, saved: bytes, operations: Sequence[Operation]) -> bytes:
    text = decode(saved)
    try:
        for operation in operations:
            before, text = text, in_style_of(text, operation.apply(normalise(text), path))
            if not _fits(before, text, operation):
                raise BadEdit(f"{TOO_LARGE} Its status and commitments can still be changed, in an edit of their own.")
        return text.encode()
    except BrokenPage as why:
        raise BadEdit(f"That would break {path} at line {why.line}. {why}") from None
    except UnicodeEncodeError:
        raise BadEdit("The text holds half of a Unicode surrogate pair: leave that character out.") from None


def _fits(before: str, after: str, operation: Operation) -> bool:
    size = len(after.encode())
    if size <= max(PAGE_BYTES, len(before.encode())):
        return True
    # The end of the reserve is kept for ticking commitments, and the very end for closing the task.
    if isinstance(operation, SetField) and operation.key.casefold() in ("status", "merged_into"):
        limit = FILE_BYTES
    elif isinstance(operation, ChangeCommitment):
        limit = FILE_BYTES - PAGE_RESERVE_BYTES // 100
    else:
        limit = FILE_BYTES - PAGE_RESERVE_BYTES // 2
    return size <= limit and prose_bytes(normalise(after)) <= prose_bytes(normalise(before))


def _require_task(path: str, what: str) -> None:
    if kind_of(path) is not Kind.TASK:
        raise BadEdit(f"Only a task has {what}, and {stem_of(path)} is a {kind_of(path)}: name a task.")


def _outline(text: str) -> Outline:
    return outline(text, read_front_matter(text).body_start)


def _with_section(text: str, title: str) -> tuple[str, list[Section]]:
    title = one_line(title).strip("#: ")
    if text and not text.endswith("\n"):
        text += "\n"
    layout = _outline(text)
    if found := layout.named(title):
        return text, found
    spaced = any(text.endswith("\n\n", 0, section.heading) for section in layout.sections[1:])
    gap = "\n" if spaced else ""
    # Deeper sections that came after the new one would become part of it.
    if (timeline := layout.named("Timeline")) and timeline[0].level <= LEVEL:
        text = f"{text[: timeline[0].heading]}## {title}\n{gap}{text[timeline[0].heading :]}"
    else:
        text += f"{'' if text.endswith(gap * 2) else gap}## {title}\n"
    return text, _outline(text).named(title)


def _splice(text: str, start: int, end: int, content: str) -> str:
    def shape(text: str) -> list[str]:
        return [title_key(section.title) for section in _outline(text).sections]

    edited = text[:start] + content + text[end:]
    if shape(edited) != shape(text):
        raise BadEdit("The page has a code block that is never closed, and this text would close it: close it first.")
    return edited

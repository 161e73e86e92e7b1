"""From files to pages: what is read, what is new, and one write."""

import asyncio
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.core.limits import IMPORT_INCIDENTS, IMPORT_POSTMORTEM_BYTES, IMPORT_TABLE_BYTES
from relay.graph import Graph, Kind, Operation, Page, page_name
from relay.graph.changes import parse_result
from relay.graph.names import new_path
from relay.graph.operations import apply_all
from relay.graph.problems import wait_for
from relay.graph.repository import Repository
from relay.graph.store import Edit, Store
from relay.incident.postmortem import postmortem_name
from relay.policy.redaction import Redactor
from relay.setup.importing.exports import read_export
from relay.setup.importing.facts import Outcome, Past, Skip
from relay.setup.importing.joining import joined
from relay.setup.importing.pages import Writer, as_past
from relay.setup.importing.postmortems import read_postmortem
from relay.setup.importing.spelling import Spelling
from relay.setup.writing import write_pages
from relay.workspace import Workspace

_MARKDOWN, _TABLES = (".md", ".markdown", ".mdx"), (".csv", ".tsv")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x01-\x08\x0e-\x1f\x7f-\x9f]")
"""They come with output that was pasted from a terminal."""
_NAME_CHARS = 44
"""With a number, its post-mortem's name still holds all of it."""


async def import_incidents(
    workspace: Workspace, paths: Sequence[Path], spelling: Spelling, redactor: Redactor, clock: Clock, *, dry_run: bool
) -> Outcome:
    outcome = Outcome()
    found = [past for path in _files(paths, outcome) for past in _read(path, spelling, outcome)]
    graph, store = await Graph.open(workspace.root, clock, read_only=True), Store(Repository(workspace.root, clock))
    try:
        wait_for(await graph.conflicts())
        earlier = [await graph.read(task.name) for task in graph.index.entries(Kind.TASK) if task.imported]
    finally:
        await graph.close()
    new = list(_new(found, earlier, clock.now().date(), outcome))
    if len(new) > IMPORT_INCIDENTS:
        raise RelayError(f"That is {len(new):,} rows and files, and one import takes {IMPORT_INCIDENTS:,}: split it.")
    plan = _Plan(graph, store, Writer(graph.index, redactor.text), redactor, outcome)
    plan.add_all(new, [past for page in earlier if not page.entry.private and (past := as_past(page))])
    if plan.edits and not dry_run:
        subject = f"Import {outcome.incidents} past incident{'s' * (outcome.incidents > 1)}"
        outcome.left_to_server = await asyncio.to_thread(write_pages, workspace, store, plan.edits, "import", subject)
    return outcome


def _files(paths: Sequence[Path], outcome: Outcome) -> Iterator[Path]:
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise RelayError(f"There is no file or folder {path}.")
        inside = (file for file in path.rglob("*") if not any(p.startswith(".") for p in file.relative_to(path).parts))
        files = [file for file in sorted(inside) if file.is_file() and file.suffix.lower() not in _PICTURES]
        if path.is_dir() and not any(file.suffix.lower() in _MARKDOWN + _TABLES for file in files):
            outcome.unread.append(f"{path}: the folder has no Markdown or CSV file.")
        for file in files if path.is_dir() else [path]:
            if file.suffix.lower() in _MARKDOWN + _TABLES:
                yield file
            else:
                said = outcome.skipped if path.is_dir() else outcome.unread
                said.append(f"{file}: only Markdown (.md) and CSV (.csv) are read. Save it as one of them.")


def _read(path: Path, spelling: Spelling, outcome: Outcome) -> list[Past]:
    is_table = path.suffix.lower() in _TABLES
    try:
        if path.stat().st_size > (most := IMPORT_TABLE_BYTES if is_table else IMPORT_POSTMORTEM_BYTES):
            raise ValueError(f"it is larger than {most:,} bytes: split it, or take out embedded pictures")
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise ValueError("it holds a NUL character: save it as UTF-8 text")
        text = _CONTROLS.sub("", text)
        if is_table:
            return list(read_export(str(path), text, spelling, outcome))
        return [read_postmortem(path, text, spelling, outcome)]
    except Skip as why:
        outcome.skipped.append(f"{path}: {why}.")
    except UnicodeError:
        outcome.unread.append(f"{path}: it is not UTF-8: save it as {'CSV UTF-8' if is_table else 'UTF-8'}.")
    except RecursionError:
        outcome.unread.append(f"{path}: its Markdown nests too deep: put pasted output in a code block.")
    except (ValueError, OSError) as why:
        outcome.unread.append(f"{path}: {getattr(why, 'strerror', why)}.")
    return []


def _new(found: Sequence[Past], earlier: Sequence[Page], today: date, outcome: Outcome) -> Iterator[Past]:
    known = {mark: f"it was imported before, as {page.entry.name}" for page in earlier for mark in page.entry.imported}
    for past in found:
        if why := next(filter(None, map(known.get, past.marks)), ""):
            outcome.skipped.append(f"{past.where}: {why}.")
        elif past.first.day > today + timedelta(days=1):
            outcome.unread.append(f"{past.where}: its date, {past.first.day}, is in the future.")
        else:
            known |= dict.fromkeys(past.marks, f"it repeats {past.where}")
            yield past


@dataclass
class _Plan:
    graph: Graph
    store: Store
    writer: Writer
    redactor: Redactor
    outcome: Outcome
    edits: dict[str, Edit] = field(default_factory=dict)
    _names: dict[Past, str] = field(default_factory=dict)

    def add_all(self, new: list[Past], earlier: list[Past]) -> None:
        """Rows go first, since a tool's times and severity are the more exact."""
        rows, postmortems = ([p for p in (*earlier, *new) if p.origin == kind] for kind in ("row", "post-mortem"))
        partners = {one: other for pair in joined(rows, postmortems) for one, other in (pair, pair[::-1])}
        self._names = {past: past.where for past in earlier}
        added = [p for p in (*rows, *postmortems) if p not in self._names and self._add(p, partners.get(p))]
        self.outcome.incidents = len({self._names[past] for past in added})
        alone = defaultdict(list)
        for past in (past for past in self._names if past not in partners):
            alone[past.first.day].append(past)
        for past in (past for past in added if past not in partners):
            others = [self._names[other] for other in alone[past.first.day] if other.origin != past.origin]
            if others and (past.origin == "post-mortem" or not set(others) <= set(map(self._names.get, added))):
                self.outcome.notes.append(
                    f"{past.where}: it has the same day as {', '.join(others[:3])}, and was not joined. "
                    f"If they are one incident, set `merged_into` on {self._names[past]}."
                )

    def _add(self, past: Past, partner: Past | None) -> bool:
        into = self._names.get(partner) if partner else None
        name = into or self._free_name(past)
        path = entry.path if (entry := self.graph.index.get(name)) else new_path(Kind.TASK, name)
        try:
            before, now = self.edits.get(path) or Edit(*[self.store.files.read(path)] * 2)
            page = parse_result(path, now) if into and now else None
            edits = {path: Edit(before, self._applied(path, now, list(self.writer.task(past, name, page))))}
            if past.origin == "post-mortem":
                if not self._is_free(Kind.NOTE, postmortem_name(name)):
                    raise RelayError(f"It belongs to {name}, which already has a post-mortem.")
                note = new_path(Kind.NOTE, postmortem_name(name))
                edits[note] = Edit(None, self._applied(note, None, [self.writer.note(past, name)]))
        except RelayError as why:
            self.outcome.unread.append(f"{past.where}: {why}")
            return False
        self.edits |= edits
        self._names[past] = name
        facts = f"{past.severity or 'no severity'}, {past.first.text}"
        self.outcome.imported.append(f"{past.where} {'into' if into else 'as'} {name} ({facts}).")
        return True

    def _applied(self, path: str, saved: bytes | None, operations: Sequence[Operation]) -> bytes:
        parse_result(path, content := apply_all(path, saved or b"", operations))
        return content

    def _free_name(self, past: Past) -> str:
        wanted = page_name(f"{past.first.day} {self.redactor.text(past.title)}")
        wanted = wanted if len(wanted) <= _NAME_CHARS else wanted[: _NAME_CHARS + 1].rpartition("-")[0]
        names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
        return next(n for n in names if self._is_free(Kind.TASK, n) and self._is_free(Kind.NOTE, postmortem_name(n)))

    def _is_free(self, kind: Kind, name: str) -> bool:
        path = new_path(kind, name)
        return not (path in self.edits or self.graph.index.get(name) or (self.store.repository.root / path).exists())

"""Keeping the files and the history in step, through crashes and hand edits. Every method blocks."""

import base64
import json
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from relay.core.errors import Transient
from relay.core.files import write_whole
from relay.core.git import GitError
from relay.graph.cache import PageCache
from relay.graph.conflicts import MARKERS, new_marker_line
from relay.graph.files import Files
from relay.graph.moving import finish_move
from relay.graph.names import GRAPH, is_markdown, is_page, stem_of
from relay.graph.pages import Entry, Page, parse
from relay.graph.problems import BrokenPage, Problem
from relay.graph.repository import Repository, commit_message
from relay.graph.text import normalise

_VERSIONS_TRIED = 100


class Edit(NamedTuple):
    """A file's content before and after. None means that there is no file."""

    before: bytes | None
    after: bytes | None


class _Versions(NamedTuple):
    committed: bytes | None
    staged: bytes | None
    saved: bytes | None

    @property
    def is_only_staged(self) -> bool:
        return self.staged not in (None, self.committed, self.saved)

    @property
    def is_edited(self) -> bool:
        return self.is_only_staged or self.saved != self.committed

    def marker(self, path: str, *, in_code: bool) -> Problem | None:
        if line := new_marker_line(self.committed, self.saved, in_code=in_code):
            return Problem(path, line, MARKERS)
        if line := new_marker_line(self.committed, self.staged, in_code=in_code):
            return Problem(path, line, "The staged version has conflict markers: `git add` the mended page.")
        return None


class Overtaken(Exception):
    """A person saved the page after Relay read it. Nothing was written."""


@dataclass(frozen=True, slots=True)
class Loaded:
    """What a file held when it was last read."""

    blob: str
    """Git's id for the content; empty if the file could not be read."""
    entry: Entry | None = None
    broken: Problem | None = None
    last_good_text: str = ""


class Store:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.files = Files(repository.root)

    def load_all(self, cache: PageCache) -> dict[str, Loaded]:
        # Reading everything before parsing anything is a fifth quicker than taking turns.
        found = [(path, self._read(path)) for path in sorted(self.files.under(GRAPH))]
        return {path: loaded for path, saved in found if (loaded := self._load(path, saved, cache))}

    def load(self, paths: Collection[str]) -> dict[str, Loaded | None]:
        return {path: self._load(path, self._read(path)) if path in self.files.under(path) else None for path in paths}

    def page(self, path: str, known: Loaded) -> Page | None:
        """The page as it is now or, if it is broken, as it last made sense. Quick, and runs no git."""
        try:
            saved = self.files.read(path)
            if saved is None:
                return None
            if known.entry and not known.broken and self.repository.blob_id(saved) == known.blob:
                return Page(known.entry, normalise(saved.decode()))
            return parse(path, saved)
        except BrokenPage:
            return Page(known.entry, known.last_good_text) if known.entry and known.broken else None

    def differing(self, places: Collection[str], known: Mapping[str, Loaded]) -> set[str]:
        """The files at or below these paths that are no longer what they were."""
        present = {path for place in places for path in self.files.under(place)}
        folders = tuple(f"{place}/" for place in places if place not in present)
        expected = {place for place in places if place in known}
        expected.update(path for path in (list(known) if folders else ()) if path.startswith(folders))
        return (expected - present) | {path for path in present if self._differs(path, known.get(path))}

    def uncommitted(self, known: Mapping[str, Loaded]) -> set[str]:
        committed = {path: blob for path, (_, blob) in self.repository.tree("HEAD", GRAPH).items() if is_markdown(path)}
        return (committed.keys() - known.keys()) | {path for path in known if known[path].blob != committed.get(path)}

    def conflicts(self, uncommitted: Collection[str]) -> set[Problem]:
        """All that git, or its markers in a staged page or in one of these, leaves for a person to mend."""
        if obstacles := self.repository.obstacles():
            return set(obstacles)
        staged = self.repository.paths("diff", "--cached", "--name-only", "-z", "--", GRAPH)
        return set(self._markers(self._versions({*uncommitted, *filter(is_markdown, staged)})))

    def commit_hand_edits(self, paths: Collection[str]) -> set[Problem]:
        """Gives the conflict markers for which pages were left out."""
        self.recover()
        versions = self._versions(paths)
        markers = set(self._markers(versions))
        for problem in markers:
            del versions[problem.path]
        # A version that exists only in git's index would be lost to the commit that follows.
        only_staged = {path: file.staged for path, file in versions.items() if file.is_only_staged}
        edited = {path: file.saved for path, file in versions.items() if file.is_edited}
        if new := "".join(f"{path}\0" for path in edited if versions[path].staged is None):
            for ignored in self.repository.paths("check-ignore", "-z", "--stdin", stdin=os.fsencode(new)):
                del edited[ignored]
        for files in filter(None, (only_staged, edited)):
            names = list(dict.fromkeys(map(stem_of, files)))
            listed = ", ".join(names) if len(names) <= 3 else f"{len(names)} pages"
            self._commit(files, commit_message(f"Edit {listed} by hand", {}), "Hand edit <hand-edit@localhost>")
        return markers

    def _versions(self, paths: Collection[str]) -> dict[str, _Versions]:
        saved: dict[str, bytes | None] = {}
        for path in sorted(paths):
            with suppress(BrokenPage):
                saved[path] = self.files.read(path)
        in_git = iter(self.repository.contents([f"{where}:{path}" for path in saved for where in ("HEAD", "")]))
        return {path: _Versions(next(in_git), next(in_git), content) for path, content in saved.items()}

    def _markers(self, versions: Mapping[str, _Versions]) -> Iterator[Problem]:
        for path, file in versions.items():
            if file.is_edited and (problem := file.marker(path, in_code=True)):
                # In a code block they are an example, unless git remembers a conflict in this file.
                was_unmerged = path in self.repository.at_stages("--resolve-undo")
                yield from filter(None, [problem if was_unmerged else file.marker(path, in_code=False)])

    def publish(self, edits: Mapping[str, Edit], message: str) -> str:
        """Write files and commit them, all or nothing.

        The plan is saved first, and the first file to move into place decides: after a crash, `recover` drops a
        plan that has moved nothing and finishes any other.
        """
        self._plan.parent.mkdir(exist_ok=True)
        try:
            for number, edit in enumerate(edits.values()):
                if edit.after is not None:
                    write_whole(self._spare(number), edit.after)
            files = {path: [_pack(edit.before), _pack(edit.after)] for path, edit in edits.items()}
            write_whole(self._plan, json.dumps({"message": message, "files": files}).encode())
            if any(self.files.read(path) != edit.before for path, edit in edits.items()):
                raise Overtaken
        except Exception:
            self._forget()
            raise
        for number, (path, edit) in enumerate(edits.items()):
            self._move(number, path, edit)
        sha = self._commit({path: edit.after for path, edit in edits.items()}, message)
        self._forget()
        return sha

    def recover(self) -> list[str]:
        """Make the repository ready for a commit. Gives the paths of an interrupted write that it finished."""
        self.repository.wait_for_others()
        moved = finish_move(self.repository)
        if not self._plan.exists():
            self._forget()
            return moved
        plan = json.loads(self._plan.read_bytes())
        edits = {path: Edit(*map(_unpack, versions)) for path, versions in plan["files"].items()}
        waiting = [
            (number, path, edit)
            for number, (path, edit) in enumerate(edits.items())
            if self._spare(number).exists() == (edit.after is not None)
        ]
        if len(waiting) < len(edits):
            for number, path, edit in waiting:
                with suppress(BrokenPage):
                    if self.files.read(path) == edit.before:
                        self._move(number, path, edit)
            after = {path: edit.after for path, edit in edits.items()}
            if not self._landed(after, plan["message"]):
                self._commit(after, plan["message"])
        self._forget()
        return [*moved, *edits]

    def _landed(self, files: Mapping[str, bytes | None], message: str) -> bool:
        step = message.partition("\nStep: ")[2].partition("\n")[0]
        return any(
            self.repository.contents([f"{commit.sha}:{path}" for path in files]) == list(files.values())
            for commit in self.repository.marked("Step", step)
        )

    def _commit(self, files: Mapping[str, bytes | None], message: str, *author: str) -> str:
        try:
            return self.repository.commit(files, message, *author)
        except GitError:  # Most likely a person's own git command got in between.
            self.repository.wait_for_others()
        try:
            return self.repository.commit(files, message, *author)
        except GitError as error:
            raise Transient(f"The graph could not be committed: {error}") from None

    @cached_property
    def _plan(self) -> Path:
        return self.repository.git_dir / "relay" / "plan.json"

    def _spare(self, number: int) -> Path:
        """Where a file's new content waits, and where a deleted file goes."""
        return self._plan.with_name(str(number))

    def _move(self, number: int, path: str, edit: Edit) -> None:
        target = self.repository.root / path
        if edit.after is None:
            target.replace(self._spare(number))
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        if edit.before is not None:
            shutil.copymode(target, self._spare(number))
        self._spare(number).replace(target)

    def _forget(self) -> None:
        self._plan.unlink(missing_ok=True)
        shutil.rmtree(self._plan.parent, ignore_errors=True)

    def _read(self, path: str) -> bytes | BrokenPage | None:
        try:
            return self.files.read_found(path)
        except BrokenPage as why:
            return why

    def _load(self, path: str, saved: bytes | BrokenPage | None, cache: PageCache | None = None) -> Loaded | None:
        if saved is None:
            return None
        if isinstance(saved, BrokenPage):
            return Loaded("") if is_markdown(path) and not is_page(path) else self._load_broken(path, "", saved)
        blob = self.repository.blob_id(saved)
        if not is_page(path):
            return Loaded(blob)
        try:
            return Loaded(blob, cache.entry(path, blob, saved) if cache else parse(path, saved).entry)
        except BrokenPage as why:
            return self._load_broken(path, blob, why)

    def _load_broken(self, path: str, blob: str, why: BrokenPage) -> Loaded:
        good, problem = self._last_good(path), Problem(path, why.line, str(why))
        return Loaded(blob, good.entry, problem, good.text) if good else Loaded(blob, broken=problem)

    def _differs(self, path: str, known: Loaded | None) -> bool:
        saved = self._read(path)
        return not (known and isinstance(saved, bytes) and self.repository.blob_id(saved) == known.blob)

    def _last_good(self, path: str) -> Page | None:
        for commit in self.repository.log(f"-{_VERSIONS_TRIED}", path=path) if self.repository.head() else ():
            with suppress(BrokenPage):
                if (saved := self.repository.contents([f"{commit.sha}:{path}"])[0]) is not None:
                    return parse(path, saved)
        return None


def _pack(content: bytes | None) -> str | None:
    return None if content is None else base64.b64encode(content).decode()


def _unpack(packed: str | None) -> bytes | None:
    return None if packed is None else base64.b64decode(packed)

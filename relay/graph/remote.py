"""Sharing the workspace through a git remote. Every function blocks."""

import os
import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from relay.core.errors import RelayError, Transient
from relay.core.git import GitError
from relay.graph.names import is_page
from relay.graph.pages import parse
from relay.graph.problems import BrokenPage, Problem
from relay.graph.repository import Repository, file_change, quoted

MERGE_SUBJECT = "Merge edits from the remote"
_THEIRS = "refs/relay/remote"
_MERGED = "refs/relay/merged"
_REFUSED = re.compile(r"Authentication failed|Permission denied|could not read Username|error: 40[13]|declined")


def tip(repository: Repository, remote: str) -> str:
    """Where the remote has this branch, if it has it."""
    branch = repository.require_branch()
    rows = map(str.split, os.fsdecode(_reach(repository, "ls-remote", "--", remote, branch)).splitlines())
    return next((commit for commit, ref in rows if ref == branch), "")


def fetch(repository: Repository, remote: str) -> str:
    """The remote's commit on this branch, if it has the branch."""
    branch = repository.require_branch()
    if not tip(repository, remote):
        return ""
    _reach(repository, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote, f"+{branch}:{_THEIRS}")
    return repository.ask("rev-parse", _THEIRS)


def push(repository: Repository, remote: str, commit: str = "HEAD", replacing: str = "") -> None:
    """Overwrites nothing, unless the remote's branch is at `replacing`."""
    branch = repository.require_branch()
    lease = [f"--force-with-lease={branch}:{replacing}"] if replacing else []
    _reach(repository, "push", "--quiet", *lease, "--", remote, f"{commit}:{branch}")


def examine_remote(repository: Repository, remote: str, seconds: float) -> str:
    """Raises unless Relay could share its branch there. Gives what is odd, if anything. Nothing is written."""
    branch = repository.require_branch()
    listed = os.fsdecode(_reach(repository, "ls-remote", "--symref", "--", remote, timeout=seconds))
    # A new name, since a clone that is merely behind could not push its own.
    _reach(repository, "push", "--dry-run", "--", remote, "HEAD:refs/heads/relay-doctor/probe", timeout=seconds)
    name, default = branch.removeprefix("refs/heads/"), re.search(r"^ref: refs/heads/(\S+)\tHEAD$", listed, re.M)
    if default and default[1] != name:
        return f"This folder is on {name}, but a clone of the remote starts on {default[1]}. Make them the same."
    if "\trefs/heads/" in listed and not default:
        return f"A clone of the remote starts on no branch. Make {name} its default branch."
    return unshared_settings(repository)


def unshared_settings(repository: Repository) -> str:
    """A warning, if there is cause. Relay commits only pages, and a clone without `workspace` would lead on its own."""
    if repository.ask("--no-optional-locks", "status", "--porcelain", "--", "relay.toml"):
        return "relay.toml has changes that a clone would lack. Commit and push it."
    return ""


def is_merged(repository: Repository, theirs: str) -> bool:
    return repository.ask("merge-base", "HEAD", theirs) == theirs


def merge(repository: Repository, theirs: str) -> tuple[list[str], list[Problem]]:
    """Gives the paths that changed, and the conflicts.

    The merge is made among git's objects and the files then fast-forward to it, so they never hold half of one.
    """
    ours = repository.head()
    base = repository.ask("merge-base", ours, theirs)
    if base == theirs:
        return [], []
    merged, conflicts = (theirs, []) if base == ours else merge_commit(repository, base, ours, theirs)
    try:
        repository.git("update-index", "-q", "--refresh", ok=(0, 1))
        repository.git("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", merged)
    except GitError as error:
        raise Transient(
            f"The remote's changes must wait until the work in {repository.root} is committed: {error}"
        ) from None
    return repository.paths("diff-tree", "-r", "-z", "--name-only", ours, merged), conflicts


def merge_commit(repository: Repository, base: str, ours: str, theirs: str) -> tuple[str, list[Problem]]:
    common, here, there = repository.tree(base) if base else {}, repository.tree(ours), repository.tree(theirs)
    changes, conflicts = [], []
    for path in sorted(common.keys() | there.keys()):
        was, mine, other = common.get(path), here.get(path), there.get(path)
        if other in (was, mine):
            continue
        line, kept = 0, ""
        if mine and other and mine != was:
            versions = repository.contents([f"{revision}:{path}" for revision in (ours, base or ours, theirs)])
            content, line, kept = _merge_file(repository, path, versions[0], versions[1] if was else b"", versions[2])
            changes.append(file_change(path, content, mine[0]))
        else:
            if other:
                changes.append(b"M %s %s\n" % (" ".join(other).encode(), quoted(path)))
            elif mine == was:
                changes.append(file_change(path, None))
            if mine != was:
                line, kept = 1, "the edited file was kept and not deleted"
        if line:
            message = f"This changed both here and on the remote, and {kept}: compare with `git show {theirs[:10]}`."
            conflicts.append(Problem(path, line, message))
    repository.git("update-ref", "-d", _MERGED)
    return repository.import_commit(_MERGED, [ours, theirs], changes, f"{MERGE_SUBJECT}\n"), conflicts


def _merge_file(repository: Repository, path: str, *versions: bytes | None) -> tuple[bytes, int, str]:
    """From our, the common and their version: the content and, after a conflict, its line and what was kept."""
    ours, line = versions[0] or b"", 1
    with TemporaryDirectory() as folder, suppress(GitError, BrokenPage):
        files = [Path(folder, str(number)) for number in range(len(versions))]
        for file, content in zip(files, versions, strict=True):
            file.write_bytes(content or b"")
        marked, both = (
            repository.git("merge-file", "--stdout", *style, *map(str, files), ok=tuple(range(128)))
            for style in ([], ["--union"])
        )
        line = 0 if marked == both else marked.partition(b"<<<<<<< " + bytes(files[0]))[0].count(b"\n") + 1
        if is_page(path):
            parse(path, both)
        if is_page(path) or not line:
            return both, line, "both sides' lines were kept"
    return ours, line or 1, "this side's version was kept"


def _reach(repository: Repository, *arguments: str, timeout: float = 60) -> bytes:
    try:
        return repository.git(*arguments, timeout=timeout)
    except GitError as error:
        complaint = re.sub(r"://[^/\s]*@", "://", " ".join(str(error).split()))
        if _REFUSED.search(complaint):
            raise RelayError(f"The graph's remote refused Relay, so check its access: {complaint}") from None
        raise Transient(f"The graph's remote could not be reached: {complaint}") from None

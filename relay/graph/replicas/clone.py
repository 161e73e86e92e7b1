"""A replica's repository: commits that are on no branch yet, and their way to other clones. Every method blocks."""

import base64
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from relay.core.files import write_whole
from relay.core.git import GitError
from relay.graph.cache import delete_cache
from relay.graph.problems import Problem
from relay.graph.purge import drop_unreachable
from relay.graph.remote import MERGE_SUBJECT, merge_commit
from relay.graph.replicas.ledger import Parcel, Purged
from relay.graph.repository import Repository, file_change
from relay.workspace import Workspace

STORED = "refs/relay/stored"
"""The journal's head, when this clone last followed it."""
PURGE_SUBJECT = "Purge a text from the history"
PARCEL_BYTES = 8_000_000
_DRAFT = "refs/relay/draft"


class Clone:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    def draft(self, parent: str, files: Mapping[str, bytes | None], message: str) -> str:
        changes = [file_change(path, content) for path, content in files.items()]
        return self.repository.import_commit(_DRAFT, [parent], changes, message, force=True)

    def joined(self, ours: str, theirs: str) -> tuple[str, list[Problem]]:
        """A commit with the work of both, and the conflicts."""
        base = self.repository.ask("merge-base", ours, theirs)
        if base in (ours, theirs):
            return theirs if base == ours else ours, []
        return merge_commit(self.repository, base, ours, theirs)

    def commits(self, *revisions: str) -> list[str]:
        asked = "".join(f"{revision}\n" for revision in revisions).encode()
        return self.repository.git("rev-list", "--stdin", stdin=asked).decode().split()

    def every_commit(self) -> list[str]:
        return self.repository.ask("rev-list", "--all").split()

    def has_own_work(self, commit: str, *others: str) -> bool:
        """Whether it adds more to them than Relay's merges."""
        added = self.repository.log(commit, *(f"^{other}" for other in others if other))
        return any(each.subject != MERGE_SUBJECT for each in added)

    def pack(self, commit: str, needs: Sequence[str], on_remote: str = "") -> Parcel:
        """What is on the remote is left out only if it is large: with it, a clone needs no remote to follow."""
        asked = "".join([f"{commit}\n", *(f"^{need}\n" for need in needs)]).encode()
        options = ("--revs", "--thin", "--delta-base-offset", "--quiet", "--stdout")
        pack = self.repository.git("pack-objects", *options, stdin=asked, timeout=None)
        if on_remote and len(pack) > PARCEL_BYTES:
            return self.pack(commit, [*needs, on_remote])
        return Parcel(list(needs), base64.b64encode(pack).decode())

    def unpack(self, parcel: Parcel) -> None:
        command = ("-c", "pack.compression=0", "index-pack", "--stdin", "--fix-thin")
        self.repository.git(*command, stdin=base64.b64decode(parcel.pack), timeout=None)

    def holds(self, *commits: str) -> bool:
        """With all that they refer to: a fetch that was cut short leaves commits without their files."""
        try:
            self.repository.git("rev-list", "--quiet", "--objects", *commits, "--not", "--all")
        except GitError:
            return False
        return True

    def last_seen_on_remote(self) -> list[str]:
        branch = self.repository.require_branch().removeprefix("refs/heads/")
        refs = ("refs/relay/remote", f"refs/remotes/origin/{branch}")
        tips = self.repository.ask("for-each-ref", "--format=%(objectname)", *refs).split()
        return sorted({self.repository.ask("merge-base", "HEAD", tip) for tip in tips} - {""})

    def is_tainted(self, revision: str, purged: Purged) -> bool:
        """Whether its history has a commit that a purge rewrote."""
        return bool(revision and purged.first) and not set(purged.first).isdisjoint(self.commits(revision))

    def is_from_before(self, commit: str, purge: str, purged: Purged) -> bool:
        return bool(purge and self.commits(purge, f"^{commit}")) or self.is_tainted(commit, purged)

    def was_purged_since(self, ours: str, theirs: str) -> bool:
        return any(commit.subject == PURGE_SUBJECT for commit in self.repository.log(theirs, f"^{ours}"))

    def edited_only_here(self) -> set[str]:
        known = ("--not", f"--glob={STORED}*", "--remotes")
        return set(self.repository.paths("log", "-z", "--format=", "--name-only", "--no-renames", "HEAD", *known))

    @property
    def scrubbed_for(self) -> str:
        with suppress(FileNotFoundError):
            return (self.repository.git_dir / "relay-purged").read_text()
        return ""

    def scrub(self, purge: str, purged: Purged) -> Collection[str]:
        """Leave nothing of the old history. Gives the people's own branches, tags and stash that had to go."""
        refs = set(self.repository.ask("for-each-ref", "--format=%(refname)").split())
        refs -= {self.repository.require_branch(), STORED}
        doomed = {ref for ref in refs if ref.startswith("refs/relay/") or self.is_tainted(ref, purged)}
        for ref in doomed:
            self.repository.git("update-ref", "--no-deref", "-d", ref)
        drop_unreachable(self.repository)
        delete_cache(Workspace(self.repository.root).page_cache)
        write_whole(self.repository.git_dir / "relay-purged", purge.encode())
        return [ref for ref in doomed if not ref.startswith(("refs/relay/", "refs/remotes/"))]

"""The workspace's git repository: reading its history, and adding to it with plumbing."""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path

from relay.core.clock import Clock
from relay.core.errors import Transient
from relay.core.git import GitError, git
from relay.graph.names import GRAPH
from relay.graph.problems import Problem, wait_for
from relay.graph.text import one_line

RELAY = "Relay <relay@localhost>"
_LOCK_SECONDS = 1.0
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or `git am`",
}
_DETACHED = Problem(".git/HEAD", 1, "HEAD is detached, so a commit would be on no branch: check out a branch.")
_UNMERGED = "This is unmerged after a conflict: mend it, and then `git add` it."


@dataclass(frozen=True)
class Commit:
    sha: str
    at: datetime
    author: str
    subject: str
    event: str = ""
    step: str = ""
    asked_by: str = ""
    undoes: str = ""


def commit_message(subject: str, trailers: Mapping[str, str]) -> str:
    lines = "".join(f"{key}: {one_line(value)}\n" for key, value in trailers.items() if one_line(value))
    return f"{one_line(subject) or 'Update the graph'}\n\n{lines}".rstrip() + "\n"


def quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\x00-\x1f]', lambda match: b"\\%03o" % match[0][0], os.fsencode(path))


def data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def file_change(path: str, content: bytes | None, mode: str = "100644") -> bytes:
    """For `git fast-import`. None deletes."""
    if content is None:
        return b"D %s\n" % quoted(path)
    return b"M %s inline %s\n%s" % (mode.encode(), quoted(path), data(content))


class Repository:
    """Every method blocks."""

    def __init__(self, root: Path, clock: Clock) -> None:
        self.root = root
        self._clock = clock
        self._unmerged_in = lru_cache(maxsize=1)(lambda index_version: self.at_stages("--unmerged"))

    def git(self, *arguments: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,), timeout: float | None = 60) -> bytes:
        # The ceiling keeps a workspace without a repository from using that of a folder above it.
        env = {"GIT_CEILING_DIRECTORIES": str(self.root.parent)}
        return git(self.root, *arguments, stdin=stdin, env=env, ok=ok, timeout=timeout)

    def ask(self, *arguments: str) -> str:
        """For commands that say "there is none" by exiting with 1."""
        return os.fsdecode(self.git(*arguments, ok=(0, 1))).strip()

    def paths(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        return os.fsdecode(self.git(*arguments, stdin=stdin, ok=(0, 1))).split("\0")[:-1]

    @cached_property
    def git_dir(self) -> Path:
        return Path(self.ask("rev-parse", "--absolute-git-dir"))

    @cached_property
    def _hash(self) -> str:
        return self.ask("rev-parse", "--show-object-format") if self.exists() else "sha1"

    def exists(self) -> bool:
        return (self.root / ".git").exists()

    def head(self) -> str:
        return self.ask("rev-parse", "--quiet", "--verify", "HEAD") if self.exists() else ""

    def branch(self) -> str:
        """Such as `refs/heads/main`. Empty if HEAD is detached."""
        # Asked before every commit, so git runs only if the file does not say. With reftable it says `.invalid`.
        named = re.fullmatch(rb"ref: (refs/heads/[^.].*)\n", (self.git_dir / "HEAD").read_bytes())
        return os.fsdecode(named[1]) if named else self.ask("symbolic-ref", "--quiet", "HEAD")

    def require_branch(self) -> str:
        branch = self.branch()
        wait_for([] if branch else [_DETACHED])
        return branch

    def obstacles(self) -> list[Problem]:
        """What a person must finish in git before anything can be committed."""
        found = [
            Problem(f".git/{name}", 1, f"A {command} is under way: finish or abort it.")
            for name, command in _UNFINISHED.items()
            if (self.git_dir / name).exists()
        ]
        if not found and not self.branch():  # A rebase detaches HEAD too, and puts it back by itself.
            found.append(_DETACHED)
        with suppress(FileNotFoundError):
            index = (self.git_dir / "index").stat()
            unmerged = self._unmerged_in((index.st_ino, index.st_mtime_ns, index.st_size))
            found += (Problem(path, 1, _UNMERGED) for path in unmerged)
        return found

    def at_stages(self, which: str) -> set[str]:
        """The paths that are in conflict (`--unmerged`), or were until a `git add` (`--resolve-undo`)."""
        return {row.partition("\t")[2] for row in self.paths("ls-files", "-z", which)}

    def blob_id(self, content: bytes) -> str:
        return hashlib.new(self._hash, b"blob %d\0%s" % (len(content), content)).hexdigest()

    def tree(self, revision: str, *folders: str) -> dict[str, tuple[str, str]]:
        """Each file's mode and id."""
        rows = (row.partition("\t") for row in self.paths("ls-tree", "-r", "-z", revision, "--", *folders))
        return {path: (about[:6], about.rpartition(" ")[2]) for about, _, path in rows}

    def contents(self, names: Sequence[str]) -> list[bytes | None]:
        """The files with names such as `HEAD:graph/team/li.md`."""
        asked = b"".join(os.fsencode(name).replace(b"\n", b"?") + b"\n" for name in names)
        output = self.git("cat-file", "--batch=%(objecttype) %(objectsize)", stdin=asked)
        found: list[bytes | None] = []
        position = 0
        for _ in names:
            start = output.index(b"\n", position) + 1
            kind, _, size = output[position : start - 1].rpartition(b" ")
            position = start + int(size) + 1 if size.isdigit() else start
            found.append(output[start : position - 1] if kind == b"blob" and size.isdigit() else None)
        return found

    def log(self, *arguments: str, path: str = "") -> list[Commit]:
        form = "--format=%H%n%at%n%an%n%s%n%b"
        only = [f":(literal){path}"] if path else []
        output = self.git("log", "-z", "--no-show-signature", "--no-follow", form, *arguments, "--", *only)
        commits = []
        for record in output.decode(errors="replace").split("\0")[:-1]:
            sha, at, author, subject, *body = record.split("\n")
            trailers = dict(line.partition(": ")[::2] for line in body)
            marks = (trailers.get(key, "") for key in ("Event", "Step", "Asked-by", "Undoes"))
            commits.append(Commit(sha, datetime.fromtimestamp(int(at), UTC), author, subject, *marks))
        return commits

    def marked(self, trailer: str, value: str) -> list[Commit]:
        """The commits with this trailer, oldest first."""
        value = one_line(value)
        mentioning = self.log("--reverse", "--fixed-strings", f"--grep={trailer}: {value}") if value else []
        return [commit for commit in mentioning if getattr(commit, trailer.lower()) == value]

    def touched(self, sha: str) -> list[str]:
        return self.paths("diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id", sha)

    def commit(self, files: Mapping[str, bytes | None], message: str, author: str = RELAY) -> str:
        """Commit exactly these files, whatever else is staged. None deletes."""
        branch = self.require_branch()
        # The index goes first: a person who commits in between then keeps this change instead of reverting it.
        absent = "0" * len(self.blob_id(b""))
        rows = (
            f"0 {absent}\t{path}\0" if content is None else f"100644 {self.blob_id(content)}\t{path}\0"
            for path, content in files.items()
        )
        self.git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))
        changes = [file_change(path, content) for path, content in files.items()]
        sha = self.import_commit(branch, [f"{branch}^0"], changes, message, author)
        self.tidy_after(sha)
        return sha

    def index_history(self) -> None:
        """Lets `log` and `blame` pass over the commits that did not touch a path. It may take several calls."""
        self.git("commit-graph", "write", "--no-progress", "--reachable", "--changed-paths", "--max-new-filters=1000")

    def tidy_after(self, sha: str) -> None:
        if sha < "02":  # Plumbing never tidies up, so let git do that, in the background, after one commit in 128.
            with suppress(GitError):
                self.git("gc", "--auto", "--quiet")

    def import_commit(
        self,
        ref: str,
        parents: Sequence[str],
        changes: Iterable[bytes],
        message: str,
        author: str = RELAY,
        *,
        force: bool = False,
    ) -> str:
        """One process, which runs no hooks, needs no identity and fails if the ref has moved on meanwhile."""
        when = f"{int(self._clock.now().timestamp())} +0000"
        stream = [
            f"commit {ref}\nmark :1\nauthor {author} {when}\ncommitter {RELAY} {when}\n".encode(),
            data(message.encode(errors="replace")),
            *(f"{word} {parent}\n".encode() for word, parent in zip(("from", "merge"), parents, strict=False)),
            *changes,
            b"\nget-mark :1\ndone\n",
        ]
        # A small uncompressed pack takes half the time of loose objects when a folder holds thousands of pages.
        settings = ("-c", "pack.compression=0", "-c", "fastimport.unpackLimit=0")
        options = ("--quiet", "--done", *["--force"] * force)
        return self.git(*settings, "fast-import", *options, stdin=b"".join(stream)).decode().strip()

    def wait_for_others(self) -> None:
        """Return once no other git command is under way here. A lock that nobody holds is removed."""
        deadline = time.monotonic() + _LOCK_SECONDS
        while (locks := self._locks()) and time.monotonic() < deadline:
            time.sleep(0.02)
        if locks and self._git_is_running():
            raise Transient(f"A git command holds {locks[0]}: finish it, and Relay will write again.")
        for lock in locks:
            lock.unlink(missing_ok=True)
        wait_for(self.obstacles())

    def _locks(self) -> list[Path]:
        own = [self.git_dir / f"{name}.lock" for name in ("index", "HEAD", "ORIG_HEAD", "packed-refs")]
        return [*filter(Path.exists, own), *(self.git_dir / "refs").rglob("*.lock")]

    def _git_is_running(self) -> bool:
        # Git closes a lock's file while it holds the lock, so only its working directory gives it away.
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "cwd").readlink() == self.root and (process / "comm").read_text().strip() == "git":
                    return True
        return False


def initialise(root: Path, clock: Clock) -> None:
    """Make a folder a repository if it is none, and commit what is there."""
    repository = Repository(root.resolve(), clock)
    if not repository.exists():
        repository.git("init", "--quiet", "--initial-branch=main")
    repository.wait_for_others()
    repository.git("add", "--all", timeout=None)
    repository.git("rm", "-rfq", "--cached", "--ignore-unmatch", "--", ".relay", "log", ".env")
    # These are left to be committed as hand edits, which tells a conflict from an example of one.
    for path in repository.paths("grep", "--cached", "-lzE", "^(<{7}|>{7})", "--", f"{GRAPH}/*.md"):
        repository.git("reset", "--quiet", "--", f":(literal){path}")
    tree, head = repository.ask("write-tree"), repository.head()
    if not head or tree != repository.ask("rev-parse", "HEAD^{tree}"):
        changes = [f'M 040000 {tree} ""\n'.encode()]
        repository.import_commit("HEAD", [head] if head else [], changes, "Start the workspace\n")

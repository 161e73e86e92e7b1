"""Reading a repository's objects without trusting the repository."""

import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from relay.code.answers import Answers
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.git import GitError, git, git_environment

_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_FILE_MODES = ("100644", "100755")
# Git's built-in patterns, with which a hunk's heading names the method that it is in, and not only the class.
_LANGUAGES = {"py": "python", "go": "golang", "rb": "ruby", "rs": "rust", "java": "java", "kt": "kotlin"}
_LANGUAGES |= {"cs": "csharp", "php": "php", "ex": "elixir"}


class Entry(NamedTuple):
    mode: str
    blob: str
    size: int | None  # None when a partial clone lacks the content.

    @property
    def obstacle(self) -> str | None:
        if self.mode not in _FILE_MODES:
            return "is a symbolic link, which is never followed" if self.mode == "120000" else "is a submodule"
        if self.size is None:
            return "is missing from this partial clone"
        if self.size > limits.CODE_FILE_BYTES:
            return f"has {self.size:,} bytes, over the limit of {limits.CODE_FILE_BYTES:,}"
        return None


def ask(folder: Path, *arguments: str, stdin: bytes = b"") -> str:
    """A question about refs or settings: the only kind that is put to the repository itself."""
    git_dir = folder / ".git" if (folder / ".git").exists() else folder
    no_commands = {"GIT_ALLOW_PROTOCOL": "none"}  # A partial clone would fetch, with the programs that it names.
    command = (f"--git-dir={git_dir}", "-c", "core.fsmonitor=false", *arguments)
    return decode(git(folder, *command, stdin=stdin, env=no_commands, ok=(0, 1))).strip()


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")


def lines_of(data: bytes) -> list[str]:
    """Only a line feed ends a line, as in git. str.splitlines would also count form feeds and the like."""
    return decode(data).replace("\r\n", "\n").removesuffix("\n").split("\n") if data else []


def literal(path: str) -> list[str]:
    return [f":(literal){path}"] if path else []


class Objects:
    """Git runs in an empty repository of Relay's that borrows the objects.

    So no configuration, attribute, hook or replacement ref, the repository's or the user's, can run a command or
    change an answer, and nothing is written to the repository.
    """

    def __init__(self, folder: Path, scratch: Path) -> None:
        paths = ("--path-format=absolute", "--git-path", "objects", "--git-path", "shallow")
        try:
            hashing, objects, shallow = ask(folder, "rev-parse", "--show-object-format", *paths).split("\n")
        except GitError as error:
            complaint = str(error).splitlines()[0].removeprefix("fatal: ")
            raise RelayError(f"{folder} is not the top folder of a git repository ({complaint}).") from None
        self._folder = folder
        self._shell = Path(tempfile.mkdtemp(dir=scratch))
        self._preparing = threading.Lock()
        self._environment = {"GIT_DIR": str(self._shell), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        self._environment |= {"GIT_ATTR_NOSYSTEM": "1", "XDG_CONFIG_HOME": str(self._shell)}
        self._hashing = hashing
        self._borrowed = {"GIT_OBJECT_DIRECTORY": objects, "GIT_SHALLOW_FILE": shallow}
        self._answers = Answers()

    def run(self, *arguments: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        return git(self._shell, *arguments, stdin=stdin, env=self._prepared(), ok=ok)

    def recall(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """As `run`, for a question that names objects only by their hashes, and so keeps its answer."""
        return self.remembered((arguments, stdin), lambda: self.run(*arguments, stdin=stdin))

    def remembered(self, question: Hashable, ask: Callable[[], bytes]) -> bytes:
        """The history behind a hash changes only when a shallow clone's boundary moves."""
        try:
            boundary = Path(self._borrowed["GIT_SHALLOW_FILE"]).read_bytes()
        except FileNotFoundError:
            boundary = b""
        return self._answers.to((question, hash(boundary)), ask)

    @contextmanager
    def stream(self, *arguments: str, seconds: float) -> Iterator[IO[bytes]]:
        """For output of any size: git is stopped when the reader has had enough. Raises TimeoutError."""
        environment = git_environment() | self._prepared()
        with (
            tempfile.TemporaryFile() as complaints,
            subprocess.Popen(
                ["git", *arguments], cwd=self._shell, env=environment, stdout=subprocess.PIPE, stderr=complaints
            ) as process,
        ):
            assert process.stdout
            late = threading.Event()

            def expire() -> None:
                late.set()
                process.kill()

            timer = threading.Timer(seconds, expire)
            timer.start()
            try:
                yield process.stdout
            finally:
                timer.cancel()
                process.kill()
            if late.is_set():
                raise TimeoutError
            process.wait()
            complaints.seek(0)
            if fatal := decode(complaints.read()).partition("fatal: ")[2]:
                raise GitError(fatal.strip())

    def resolve(self, revision: str) -> str | None:
        """The commit that a branch, tag or hash names."""
        if not revision.isprintable() or revision.startswith("^"):
            return None
        question = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

        def look_up() -> bytes:
            return ask(self._folder, *question).encode()

        try:
            found = self.remembered(question, look_up) if _FULL_HASH.fullmatch(revision) else look_up()
        except GitError:
            return None
        return found.decode() or None

    def resolve_all(self, revisions: Iterable[str]) -> dict[str, str]:
        """Each revision is one word. Those that name no commit, or several, are left out."""
        questions = "".join(f"{revision}^{{commit}} {revision}\n" for revision in revisions).encode()
        form = "--batch-check=%(rest) = %(objectname)"
        try:
            rows = ask(self._folder, "cat-file", form, stdin=questions).splitlines() if questions else []
        except GitError:  # A partial clone gives up at the first commit that it lacks.
            return {}
        return {name: commit for name, found, commit in (row.partition(" = ") for row in rows) if found}

    def missing(self, blobs: Iterable[str]) -> set[str]:
        """Those that a partial clone lacks."""
        wanted = "".join(f"{blob}\n" for blob in set(blobs) if blob.strip("0")).encode()
        rows = decode(self.run("cat-file", "--batch-check", "--buffer", stdin=wanted)) if wanted else ""
        return {row.split()[0] for row in rows.splitlines() if row.endswith(" missing")}

    def entries(self, commit: str) -> dict[str, Entry]:
        entries = {}
        for row in decode(self.run("ls-tree", "-r", "-l", "-z", commit)).split("\0")[:-1]:
            details, _, path = row.partition("\t")
            mode, _, blob, size = details.split()
            entries[path] = Entry(mode, blob, int(size) if size.isdigit() else None)
        return entries

    def batch(self, blobs: Iterable[str]) -> bytes:
        return self.run("cat-file", "--batch", "--buffer", stdin="".join(f"{blob}\n" for blob in blobs).encode())

    def _prepared(self) -> dict[str, str]:
        """Made on demand, since systems clear out old temporary files under a server that runs for months."""
        with self._preparing:
            if not all((self._shell / part).exists() for part in ("HEAD", "refs", "config", "info/attributes")):
                self._shell.mkdir(parents=True, exist_ok=True)
                options = ("--quiet", "--bare", "--template=", f"--object-format={self._hashing}")
                git(self._shell, "init", *options, env=self._environment)
                (self._shell / "info").mkdir(exist_ok=True)
                attributes = "".join(f"*.{suffix} diff={language}\n" for suffix, language in _LANGUAGES.items())
                (self._shell / "info/attributes").write_text(attributes)
        return self._environment | self._borrowed

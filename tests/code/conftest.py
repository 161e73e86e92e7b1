import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from relay.code import Library, Source
from relay.core.git import git_environment


class Repo:
    """A real repository whose commits are a day apart."""

    def __init__(self, path):
        self.path = path
        self.now = datetime(2026, 1, 1, tzinfo=UTC)
        path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main", "--template=")

    def git(self, *arguments, author="Ada Okafor <ada@example.com>"):
        name, _, email = author.removesuffix(">").partition(" <")
        identity = {"NAME": name, "EMAIL": email, "DATE": self.now.isoformat()}
        env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
        done = subprocess.run(
            ["git", *arguments], cwd=self.path, env=git_environment() | env, stdout=subprocess.PIPE, check=True
        )
        return done.stdout.decode().strip()

    def commit(self, files, message="Change", days=1, **who):
        """None deletes a file."""
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.now += timedelta(days=days)
        self.git("add", "--all", "--force")
        self.git("commit", "-q", "--allow-empty", "-m", message, **who)
        return self.git("rev-parse", "HEAD")

    def source(self, **options):
        return Source(self.path.name, str(self.path), **options)


@pytest.fixture
def new_repo(tmp_path):
    return lambda name: Repo(tmp_path / name)


@pytest.fixture
def repo(new_repo):
    return new_repo("shop")


@pytest.fixture
def new_library():
    opened = []

    def make(*sources, cache=None, **options):
        opened.append(Library(sources, cache, **options))
        return opened[-1]

    yield make
    for library in opened:
        library.close()


@pytest.fixture
def snapshot_of(new_library):
    async def make(*repos, **options):
        library = new_library(*(repo.source(**options) for repo in repos))
        assert await library.refresh() == {}
        return library.at(library.heads())

    return make


@pytest.fixture
def tree_of(snapshot_of):
    async def make(repo, **options):
        return (await snapshot_of(repo, **options)).trees[0]

    return make

import os
import sys

import pytest

from relay.code import Source
from relay.code.withheld import has_secret_name
from relay.core.errors import RelayError

SECRET = "".join(f"PAYMENT_KEY_{number}=swordfish\n" for number in range(5))


async def shown(code, repo):
    """Everything that any route gives away, for every path and commit."""
    tree = code.trees[0]
    paths = {"", *repo.git("log", "--format=", "--name-only", "--no-renames").split()}
    calls = [tree.diff(sha, path) for sha in repo.git("rev-list", "HEAD").split() for path in paths]
    for path in paths:
        calls += [tree.read(path), tree.blame(path, (1, 5)), tree.log(path, (1, 5)), code.search("fish", path=path)]
    answers = []
    for call in [*calls, code.search("fish", path="**"), code.locate("swordfish")]:
        try:
            answers.append(await call)
        except RelayError as error:
            answers.append(error)
    return repr(answers)


@pytest.mark.parametrize(
    "path", [".env", "api/.ENV.production", "prod.env", "tls/server.key", "a.PEM", ".ssh/id_ed25519", ".netrc"]
)
def test_key_and_env_files_are_secret(path):
    assert has_secret_name(path)


@pytest.mark.parametrize(
    "path", [".env.example", ".env.local.sample", "example.env", "id_rsa.pub", "env.py", "keys.go", "api.key.ts"]
)
def test_templates_and_code_are_not(path):
    assert not has_secret_name(path)


async def test_no_route_shows_a_secret_file(repo, snapshot_of):
    repo.commit({"api/.env": SECRET, ".env.example": "PAYMENT_KEY=\n", "api/app.py": "print(1)\n"})
    changed = repo.commit({"api/.env": SECRET + "MORE=swordfish\n", "api/app.py": "print(2)\n"})
    code = await snapshot_of(repo)
    assert "swordfish" not in await shown(code, repo)
    tree = code.trees[0]
    assert await tree.list("api") == [".env", "app.py"]
    assert await tree.read(".env.example") == ["PAYMENT_KEY="]
    diff = await tree.diff(changed)
    assert "api/.env changed, but" in diff
    assert "+print(2)" in diff


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS refuses such file names")
async def test_a_folder_name_that_is_not_utf8_hides_nothing_from_the_rule(repo, tree_of):
    sha = repo.commit({os.fsdecode(b"caf\xe9/.env"): SECRET})
    diff = await (await tree_of(repo)).diff(sha)
    assert "caf\ufffd/.env changed" in diff
    assert "swordfish" not in diff


async def test_a_partial_clone_is_read_without_fetching(repo, new_library, tmp_path):
    repo.commit({"old.pem": SECRET, "a.py": "old\n"})
    repo.commit({"old.pem": None, "a.py": "refund\n", "b.py": SECRET.lower(), "big.txt": "refund\n" * 100})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--bare", "--filter=blob:limit=50", repo.path.as_uri(), "../partial")
    library = new_library(Source("shop", str(tmp_path / "partial")))
    assert await library.refresh() == {}
    code = library.at(library.heads())
    assert [found.path for found in await code.locate("refund")] == ["a.py"]
    assert [match.path for match in (await code.search("refund")).items] == ["a.py"]
    with pytest.raises(RelayError, match="partial clone"):
        await code.trees[0].read("big.txt")


async def test_the_same_content_under_an_ordinary_name_is_shown(repo, snapshot_of):
    repo.commit({"notes.txt": SECRET})
    assert "swordfish" in await shown(await snapshot_of(repo), repo)


@pytest.mark.parametrize("names", [(".env", "a.txt", "b.txt"), ("a.txt", "b.txt", ".env"), ("a.txt", "x.pem", "b.txt")])
async def test_renaming_does_not_reveal_it(repo, snapshot_of, names):
    repo.commit({names[0]: SECRET})
    repo.commit({names[0]: None, names[1]: SECRET + "A=1\n"})
    repo.commit({names[1]: None, names[2]: SECRET + "A=2\n"})
    assert "swordfish" not in await shown(await snapshot_of(repo), repo)


async def test_a_rename_is_followed_across_refreshes(repo, new_library):
    repo.commit({".env": SECRET})
    library = new_library(repo.source())
    for old, new in [(".env", "a.txt"), ("a.txt", "b.txt")]:
        repo.commit({old: None, new: SECRET})
        await library.refresh()
        with pytest.raises(RelayError, match="may hold secrets"):
            await library.at(library.heads()).trees[0].read(new)


async def test_an_older_commit_does_not_reveal_what_became_a_secret(repo, new_library):
    older = repo.commit({"a.txt": SECRET})
    repo.commit({"a.txt": None, ".env": SECRET})
    library = new_library(repo.source())
    await library.refresh()
    with pytest.raises(RelayError, match="may hold secrets"):
        await library.at({"shop": older}).trees[0].read("a.txt")


async def test_a_secret_turned_into_a_template_leaves_the_template_readable(repo, snapshot_of):
    repo.commit({".env": "A=\nB=\nC=\n" * 9 + "KEY=swordfish\n"})
    repo.commit({".env": None, ".env.example": "A=\nB=\nC=\n" * 9})
    code = await snapshot_of(repo)
    assert "swordfish" not in await shown(code, repo)
    assert len(await code.trees[0].read(".env.example")) == 27


@pytest.mark.parametrize("mirrored", [False, True])
async def test_a_repositorys_settings_neither_run_commands_nor_change_answers(repo, new_library, tmp_path, mirrored):
    repo.commit({".gitattributes": "* diff=spy filter=spy\n", "a.py": "one\n"})
    sha = repo.commit({"a.py": "two\n"})
    spy = tmp_path / "spy"
    spy.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    spy.chmod(0o755)
    for key in ("diff.spy.textconv", "diff.spy.command", "diff.external", "filter.spy.clean", "core.fsmonitor"):
        repo.git("config", key, str(spy))
    for key, value in {"color.ui": "always", "grep.column": "true", "blame.ignoreRevsFile": "missing"}.items():
        repo.git("config", key, value)
    before = {file: file.stat().st_mtime_ns for file in repo.path.rglob("*")}

    library = new_library(repo.source(), cache=tmp_path / "cache" if mirrored else None)
    assert await library.refresh() == {}
    code = library.at(library.heads())
    assert "-one\n+two\n" in await code.trees[0].diff(sha)
    assert [match.text for match in (await code.search("two")).items] == ["two"]
    assert len(await code.trees[0].blame("a.py", (1, 1))) == 1
    assert (await code.trees[0].owners("a.py", (1, 1))).authors
    assert await code.locate("a.py")
    assert not (tmp_path / "ran").exists()
    assert {file: file.stat().st_mtime_ns for file in repo.path.rglob("*")} == before

    repo.git("show")
    assert (tmp_path / "ran").exists()

import asyncio
import base64
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from relay.code import Source, name_of
from relay.core.errors import RelayError


async def content(library, heads=None):
    return await library.at(heads or library.heads()).trees[0].read("a")


@pytest.mark.parametrize(
    "location",
    ["https://u:p/w@host/acme/shop.git", "git@host:shop.git", "ssh://host/shop/", "/srv/shop/.git", "/srv/shop.git"],
)
def test_a_repository_is_named_after_its_folder(location):
    assert name_of(location) == "shop"


def test_two_repositories_cannot_share_a_name(new_library):
    with pytest.raises(RelayError, match="a name of its own"):
        new_library(Source("shop", "/a/shop"), Source("shop", "/b/shop"))


async def test_a_pinned_commit_outlives_a_force_push(repo, new_library, tmp_path):
    repo.commit({"a": "one"})
    repo.commit({"a": "two"})
    library = new_library(repo.source(), cache=tmp_path / "cache")
    await library.refresh()
    pinned = library.heads()
    repo.git("reset", "-q", "--hard", "HEAD^")
    repo.commit({"a": "three"})
    await library.refresh()
    assert (await content(library), await content(library, pinned)) == (["three"], ["two"])


@pytest.mark.parametrize("mirrored", [False, True])
async def test_any_revision_of_any_kind_of_clone_can_be_read(repo, new_library, tmp_path, mirrored):
    first = repo.commit({"a": "one"})
    repo.git("tag", "-a", "v1", "-m", "v1")
    repo.git("branch", "stable")
    repo.commit({"a": "two"})
    repo.git("clone", "-q", "--bare", ".", "../bare")
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), "../shallow")
    repo.git("worktree", "add", "-q", "../worktree", "stable")
    for location, branch, expected in [
        *((str(repo.path), rev, "one") for rev in ("v1", "stable", first[:8], "HEAD~1")),
        *((str(tmp_path / name), None, "two") for name in ("bare", "shallow", "shop/.git")),
        (str(tmp_path / "worktree"), None, "one"),
        (repo.path.as_uri(), None, "two"),
    ]:
        library = new_library(Source("shop", location, branch), cache=tmp_path / "cache" if mirrored else None)
        assert await library.refresh() == {}
        assert await content(library) == [expected]
        assert await library.at(library.heads()).trees[0].log("a")


async def test_history_is_asked_of_git_once_until_a_shallow_clone_is_deepened(repo, new_library, tmp_path, monkeypatch):
    first, second = repo.commit({"a": "one"}), repo.commit({"a": "two"})
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), "../shallow")
    library = new_library(Source("shop", str(tmp_path / "shallow")))
    assert await library.refresh() == {}
    tree = library.at(library.heads()).trees[0]
    [commit], diff = await tree.log("a"), await tree.diff(second)
    assert "-one" not in diff
    assert await tree.resolve(first) is None

    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        assert (await tree.log("a"), await tree.patch(commit)) == ([commit], diff[diff.index(" a | ") :])

    repo.git("-C", "../shallow", "fetch", "-q", "--unshallow")
    assert [each.sha for each in await tree.log("a")] == [second, first]
    assert "-one" in await tree.diff(second)
    assert await tree.resolve(first) == first


@pytest.mark.parametrize("mirrored", [False, True])
async def test_one_bad_repository_does_not_stop_the_others(repo, new_repo, new_library, tmp_path, mirrored):
    repo.commit({"a": "one", "folder/b": ""})
    sources = [Source("gone", str(tmp_path / "gone")), Source("inner", str(repo.path / "folder"))]
    sources += [new_repo("empty").source(), Source("typo", str(repo.path), "--mian"), repo.source()]
    library = new_library(*sources, cache=tmp_path / "cache" if mirrored else None)
    problems = await library.refresh()
    assert problems.keys() == {"gone", "inner", "empty", "typo"}
    assert "no branch, tag or commit '--mian'" in problems["typo"]
    assert list(library.heads()) == ["shop"]


async def test_an_unreachable_remote_leaves_the_last_mirror_in_service(repo, new_library, tmp_path):
    repo.commit({"a": "one"})
    await new_library(repo.source(), cache=tmp_path / "cache").refresh()
    shutil.rmtree(repo.path)
    restarted = new_library(repo.source(), cache=tmp_path / "cache")
    assert "Could not fetch" in (await restarted.refresh())["shop"]
    assert await content(restarted) == ["one"]


@pytest.mark.parametrize("lost", [(), ("refs",), ("HEAD", "config", "refs", "objects")])
async def test_a_mirror_recovers_from_what_a_kill_leaves(repo, new_library, tmp_path, lost):
    repo.commit({"a": "one"})
    await new_library(repo.source(), cache=tmp_path / "cache").refresh()
    (mirror,) = (tmp_path / "cache").glob("*.git")
    for name in lost:
        shutil.move(mirror / name, tmp_path)
    for name in ("config.lock", "HEAD.lock", "refs/heads/main.lock", "packed-refs.lock", "objects/pack/tmp_pack_x"):
        (mirror / name).parent.mkdir(parents=True, exist_ok=True)
        (mirror / name).write_text("torn")
    repo.commit({"a": "two"})
    restarted = new_library(repo.source(), cache=tmp_path / "cache")
    assert await restarted.refresh() == {}
    assert await content(restarted) == ["two"]


async def test_reading_survives_a_cleaned_temporary_folder(repo, new_library, tmp_path, monkeypatch):
    repo.commit({"a": "one"})
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    library = new_library(repo.source())
    await library.refresh()
    await content(library)
    shutil.rmtree(tmp_path / "tmp")
    assert await content(library) == ["one"]


async def test_closing_ends_a_fetch_from_a_silent_remote(new_library):
    with socket.create_server(("127.0.0.1", 0)) as remote:
        remote.settimeout(10)
        library = new_library(Source("shop", f"http://127.0.0.1:{remote.getsockname()[1]}/shop"))
        refresh = asyncio.create_task(library.refresh())
        connection, _ = await asyncio.to_thread(remote.accept)
        with connection:
            library.close()
            assert "git was stopped" in (await asyncio.wait_for(refresh, 10))["shop"]


class GitHost(SimpleHTTPRequestHandler):
    """Git's plain HTTP protocol, behind a login."""

    def do_GET(self):
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        self.server.logins.add(login)
        if self.server.moved_to:
            self.send_response(301)
            self.send_header("Location", self.server.moved_to + self.path)
        elif login.endswith(":sword/fish"):
            return super().do_GET()
        else:
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
        return self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def new_host(repo, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("openssl is needed to make a certificate")
    repo.commit({"a": "one"})
    repo.git("update-server-info")
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=git"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *options], check=True, capture_output=True)
    monkeypatch.setenv("GIT_SSL_CAINFO", str(certificate))
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".gitconfig").write_text("[credential]\nhelper = store\n")
    servers = []

    def start(scheme="https", moved_to=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(GitHost, directory=repo.path))
        if scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.logins, server.moved_to, server.host = set(), moved_to, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("login", ["", "me:sword/fish@", "me:sword%2Ffish@"])
async def test_a_secret_reaches_its_host_but_no_command_line_or_file(
    new_host, new_library, tmp_path, monkeypatch, login
):
    github, commands, start = new_host(), [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda words, **options: commands.append(words) or start(words, **options))
    source = Source("shop", f"https://{login}{github.host}/.git")
    library = new_library(source, cache=tmp_path / "cache", github_token="sword/fish", github_host=github.host)
    assert await library.refresh() == {}
    assert await content(library) == ["one"]
    assert github.logins == {"", f"{'me' if login else 'x-access-token'}:sword/fish"}
    assert any("fetch" in command for command in commands)
    assert "sword" not in repr([commands, source, library.at(library.heads()).trees[0].permalink("a")])
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"sword" in file.read_bytes()]


async def test_the_token_goes_to_no_other_host_even_by_redirect_and_never_in_the_clear(new_host, new_library):
    other, unencrypted = new_host(), new_host("http")
    github = new_host(moved_to=f"https://{other.host}")
    for url, host in [
        (f"https://{other.host}", github),
        (f"https://{github.host}", github),
        (f"http://{unencrypted.host}", unencrypted),
    ]:
        library = new_library(Source("shop", f"{url}/.git"), github_token="sword/fish", github_host=host.host)
        assert "Could not fetch" in (await library.refresh())["shop"]
    assert other.logins == unencrypted.logins == {""}


@pytest.mark.parametrize("login", ["me:hunter2", "hunter2", "me:hunter2/#@x"])
async def test_a_refused_login_is_not_repeated_in_the_problem(new_host, new_library, login):
    host = new_host()
    problem = (await new_library(Source("shop", f"https://{login}@{host.host}/.git")).refresh())["shop"]
    assert "Authentication failed" in problem
    assert "hunter2" not in problem

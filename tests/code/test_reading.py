import pytest

from relay.core import limits
from relay.core.errors import RelayError


def places(matches):
    return [(match.path, match.line) for match in matches.items]


async def test_lists_and_reads_the_commit_and_never_the_work_tree(repo, tree_of):
    repo.commit({"api/hooks.py": "one\ntwo\n", "api/v2/x.py": "", "README.md": "hi"})
    (repo.path / "api/hooks.py").write_text("uncommitted")
    (repo.path / "untracked.py").write_text("x")
    tree = await tree_of(repo)
    assert await tree.list(".") == ["README.md", "api/"]
    assert await tree.list("./api/") == ["hooks.py", "v2/"]
    assert await tree.read("/api/hooks.py") == ["one", "two"]
    assert [await tree.is_folder(path) for path in ("", "api", "README.md", "nope")] == [True, True, False, False]


@pytest.mark.parametrize(
    "content",
    [b"a\nb\nneedle\n", b"\xef\xbb\xbfa\r\nb\r\nneedle", b"a\x0c\nb\xe2\x80\xa8\rc\nneedle\n", b"caf\xe9\n\nneedle\n"],
)
async def test_reading_and_searching_number_lines_as_git_does(repo, snapshot_of, content):
    repo.commit({"f.txt": content})
    code = await snapshot_of(repo)
    assert (await code.trees[0].read("f.txt"))[2:] == ["needle"]
    assert [(match.line, match.text) for match in (await code.search("needle")).items] == [(3, "needle")]


async def test_each_refusal_to_read_says_why(repo, tree_of, tmp_path):
    (tmp_path / "outside").write_text("outside")
    (repo.path / "link").symlink_to(tmp_path / "outside")
    repo.commit({"api/hooks.py": "x", "logo.bin": b"\0\1", "dump.sql": "x" * (limits.CODE_FILE_BYTES + 1)})
    tree = await tree_of(repo)
    for path, reason in {
        "src/Hook.py": "Nearest: api/hooks.py",
        r"api\hooks.py": "Nearest: api/hooks.py",
        "api": "is a folder",
        "logo.bin": "is binary",
        "dump.sql": "over the limit",
        "link": "symbolic link",
        "../outside": 'cannot contain ".."',
        str(tmp_path / "outside"): "There is no",
        "a\0b": "not a path",
    }.items():
        with pytest.raises(RelayError, match=reason):
            await tree.read(path)


@pytest.mark.parametrize("name", ["--output=x", ":(top)y", "*.py", "[id].ts", "a b:c.py", "naïve.py", "new\nline.py"])
async def test_an_odd_file_name_means_that_file_alone(repo, snapshot_of, name):
    repo.commit({"other.py": "needle other\n", "i.ts": "needle other\n", "y": "needle other\n"}, "Others")
    sha = repo.commit({name: "needle\n"}, "Odd")
    code = await snapshot_of(repo)
    tree = code.trees[0]
    assert await tree.read(name) == ["needle"]
    assert places(await code.search("needle", path=name)) == [(name, 1)]
    assert [commit.subject for commit in await tree.log(name) + await tree.log(name, (1, 1))] == ["Odd", "Odd"]
    assert [run.commit.sha for run in await tree.blame(name, (1, 1))] == [sha]
    assert "+needle\n" in await tree.diff(sha, name)


async def test_search_has_smart_case_regexes_scopes_and_a_limit(repo, snapshot_of):
    repo.commit({"a/x.py": "Retry(3)\nretry(4)\n", "a/b/y.go": "retry(5)\n", "z.py": "--retry\n", "bin": b"\0retry"})
    code = await snapshot_of(repo)
    assert places(await code.search("retry(")) == [("a/b/y.go", 1), ("a/x.py", 1), ("a/x.py", 2)]
    assert places(await code.search("Retry")) == [("a/x.py", 1)]
    assert places(await code.search("--retry")) == [("z.py", 1)]
    assert places(await code.search(r"retry\W[34]", regex=True)) == [("a/x.py", 1), ("a/x.py", 2)]
    assert places(await code.search("retry", path="a/b")) == [("a/b/y.go", 1)]
    assert places(await code.search("retry", path="*.go")) == [("a/b/y.go", 1)]
    assert places(await code.search("retry", path="shop/a/**/*.py")) == [("a/x.py", 1), ("a/x.py", 2)]
    assert [(await code.search("retry", limit=limit)).more for limit in (3, 4)] == [True, False]


async def test_a_bad_search_says_how_to_recover(repo, snapshot_of):
    repo.commit({"a.py": "x\n"})
    code = await snapshot_of(repo)
    for pattern, options, advice in [
        ("(", {"regex": True}, "plain text"),
        ("", {}, "one line"),
        ("a\nb", {}, "one line"),
        ("x", {"path": "*.rs"}, "No readable file matches"),
        ("x", {"path": "b.py"}, "Nearest: a.py"),
    ]:
        with pytest.raises(RelayError, match=advice):
            await code.search(pattern, **options)


async def test_a_slow_search_is_stopped(repo, snapshot_of, monkeypatch):
    repo.commit({"a.txt": ("a" * 18 + "!b\n") * 20_000})
    code = await snapshot_of(repo)
    monkeypatch.setattr(limits, "SEARCH_SECONDS", 0.1)
    with pytest.raises(RelayError, match=r"took over 0\.1 s"):
        await code.search("(a+)+b", regex=True)


async def test_oversized_files_are_skipped_by_name_and_the_rest_is_searched(repo, snapshot_of):
    repo.commit(
        {
            "a/dump [1].sql": "a" * limits.CODE_FILE_BYTES + "!needle\n",
            "a/font.bin": b"\0 aneedle",
            "a/key.pem": b"\0 aneedle",
            "b/bundle.min.js": "x;" * 20_000 + "aneedle\n",
            "c/data.json": "a" * 900_000 + "!needle\n",
            "c/sprite.bin": b"\0\xff" + b"a" * 900_000 + b"!needle",
            "z.py": "aneedle\n",
        }
    )
    code = await snapshot_of(repo)

    async def found(pattern, **options):
        matches = await code.search(pattern, **options)
        return [match.path for match in matches.items], {each.path: each.why[:6] for each in matches.skipped}

    always = {"a/dump [1].sql": "over 1", "a/font.bin": "binary"}
    assert await found("needle") == (["b/bundle.min.js", "c/data.json", "z.py"], always | {"c/sprite.bin": "binary"})
    for regex in (r"(a|b)+needle", r"a+\w*needle"):
        too_long = dict.fromkeys(["c/data.json", "c/sprite.bin"], "lines ")
        assert await found(regex, regex=True) == (["z.py", "b/bundle.min.js"], always | too_long)
    assert await found("needle", path="b") == (["b/bundle.min.js"], {})
    assert await found("needle", path="*.sql") == ([], {"a/dump [1].sql": "over 1"})


async def test_paths_across_repositories(new_repo, snapshot_of):
    api, web = new_repo("api"), new_repo("web")
    api.commit({"README.md": "needle", "api/app.py": "x"})
    sha = web.commit({"README.md": "needle", "index.ts": "x"})
    code = await snapshot_of(api, web)
    for path, label in {"index.ts": "web/index.ts", "api/app.py": "api/api/app.py", "web/gone": "web/gone"}.items():
        assert code.label(*await code.find(path)) == label
        assert await code.find(label) == await code.find(path)
    with pytest.raises(RelayError, match=r"api/README\.md, web/README\.md"):
        await code.find("README.md")
    with pytest.raises(RelayError, match=r"Nearest: web/index\.ts"):
        await code.find("index.js")
    assert [match.tree.name for match in (await code.search("needle")).items] == ["api", "web"]
    assert [match.tree.name for match in (await code.search("needle", path="web/*.md")).items] == ["web"]
    assert (await code.commit(sha[:7].upper()))[0].name == "web"
    assert [await code.commit(rev) for rev in ("0" * 40, "--all", "HEAD")] == [None] * 3

    alone = await snapshot_of(api)
    assert [(await alone.find(path))[1] for path in ("api/app.py", "api/api/app.py", ".")] == ["api/app.py"] * 2 + [""]


async def test_history_follows_lines_renames_and_deletions(repo, tree_of):
    first = repo.commit({"old.py": "a\nb\nc\nd\n", "gone.py": "x\n"}, "Start")
    second = repo.commit({"old.py": "a\nB\nc\nd\n", "gone.py": None}, "Shout\n\nBecause.", author="Bo <bo@example.com>")
    repo.commit({"old.py": None, "new.py": "a\nB\nc\nd\n"}, "Rename")
    tree = await tree_of(repo)
    assert [commit.subject for commit in await tree.log("new.py")] == ["Rename", "Shout", "Start"]
    assert [commit.subject for commit in await tree.log("new.py", (3, 99))] == ["Start"]
    assert [commit.subject for commit in await tree.log("gone.py", limit=1)] == ["Shout"]
    runs = [(run.start, run.end, run.commit.sha) for run in await tree.blame("new.py", (1, 99))]
    assert runs == [(1, 1, first), (2, 2, second), (3, 4, first)]
    diff = await tree.diff(second[:8], "old.py")
    assert all(part in diff for part in ("Bo <bo@example.com>", "Because.", "1 file changed", "-b\n+B\n"))
    assert "+x" in await tree.diff(first)
    for call, advice in [
        (tree.blame("new.py", (5, 6)), "has 4 lines"),
        (tree.log("never.py"), "There is no"),
        (tree.diff(second, "new.py"), "did not change"),
        (tree.diff("--output=x"), "has no commit"),
    ]:
        with pytest.raises(RelayError, match=advice):
            await call


async def test_a_merge_shows_what_it_brought_in(repo, tree_of):
    repo.commit({"a": "a\n"})
    repo.git("switch", "-qc", "topic")
    repo.commit({"b": "from topic\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"c": "from main\n"})
    repo.git("merge", "-q", "--no-edit", "topic")
    tree = await tree_of(repo)
    diff = await tree.diff(tree.commit)
    assert "+from topic" in diff
    assert "from main" not in diff


@pytest.mark.parametrize(
    ("origin", "link"),
    [
        ("git@github.com:acme/shop.git", "https://github.com/acme/shop/blob/{}/a%20b.py#L1-L2"),
        ("https://me:hunter2@GitHub.com/acme/shop/", "https://github.com/acme/shop/blob/{}/a%20b.py#L1-L2"),
        ("ssh://git@gitlab.com:22/acme/x/shop.git", "https://gitlab.com/acme/x/shop/-/blob/{}/a%20b.py#L1-2"),
        ("https://bitbucket.org/acme/shop.git", "https://bitbucket.org/acme/shop/src/{}/a%20b.py#lines-1:2"),
        ("https://example.com/shop.git", None),
    ],
)
async def test_permalinks_come_from_a_clones_origin(repo, tree_of, origin, link):
    sha = repo.commit({"a b.py": "x\ny\n"})
    repo.git("remote", "add", "origin", origin)
    assert (await tree_of(repo)).permalink("a b.py", 1, 2) == (link and link.format(sha))


async def test_a_given_web_url_links_commits_and_lines(repo, tree_of):
    sha = repo.commit({"a.md": "x\n"})
    tree = await tree_of(repo, web_url="https://code.example.com/shop/")
    assert (await tree.log())[0].url == f"https://code.example.com/shop/commit/{sha}"
    assert tree.permalink("a.md", 1, 1) == f"https://code.example.com/shop/blob/{sha}/a.md?plain=1#L1"

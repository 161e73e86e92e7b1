"""The page cache saves time, and can change nothing else."""

import os
import random
import shutil
import time
from dataclasses import asdict, fields

import grimp
import pytest

from relay.graph import Create, Entry, Kind, cache, check
from relay.policy.purge import purge
from relay.workspace import Workspace
from tests.graph.test_private import Shelf
from tests.graph.workspace import PERSON, PERSON_PATH, TASK, TASK_PATH, by

TEXTS = [
    TASK,
    PERSON,
    "---\nseverity: sev1\ncommander: li\nroles: 'scribe: sam'\nstarted: 2026-03-01\ndetected: soon\nmuted: li\n"
    "covers: api\nimported: row-1\nmitigated: 2026-03-01 10:00 Europe/Paris\n---\n## Commitments\n"
    "- [ ] C3 [[li]] owes [[nora]], by 2026-03-04 10:00 UTC, nudged: rotate the keys\n- [ ] [[li]] owes: news\n",
    "---\ntimezone: Asia/Tokyo\naway_until: 2026-03-09\ncover: li\n---\n[[webhooks]] and [[x/li|her]]",
    "---\ntimezone: '-03:30'\nhours: 22-06\nmerged_into: webhooks\nservice: api\nrepo: shop\n---\n",
    "---\ndays: Mon-Sun\nstatus: resolved\n---\n## Follow-ups\n- [ ] 2026-03-04 10:00 UTC: [[li]]\n",
    "---\ntitle: [never closed\n---\n",
]
PATHS = [f"graph/{folder}/{name}.md" for folder in ("tasks", "team", "notes", "runbooks/x") for name in ("li", "sam")]


@pytest.fixture
def file(workspace):
    (workspace.root / ".relay").mkdir()
    (workspace.root / ".git/info/exclude").write_text(".relay\n")
    return Workspace(workspace.root).page_cache


@pytest.fixture
def parsed(monkeypatch):
    paths, parse = [], cache.parse
    monkeypatch.setattr(cache, "parse", lambda path, saved: paths.append(path) or parse(path, saved))
    return paths


def values(graph):
    """With the fields that equality passes over."""
    return [asdict(entry) for kind in Kind for entry in graph.index.entries(kind)]


@pytest.mark.parametrize("seed", range(3))
async def test_an_open_with_the_cache_equals_one_without_after_any_edits(workspace, file, seed):
    chance, earlier = random.Random(seed), [b""]

    def page():
        return chance.choice(sorted(workspace.root.glob("graph/**/*.md")))

    def edit_unseen():
        status = (path := page()).stat()
        content = bytearray(path.read_bytes())
        content[chance.randrange(len(content))] = ord(chance.choice("az19"))
        path.write_bytes(content)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def swap():
        one, other = page(), page()
        contents = one.read_bytes(), other.read_bytes()
        other.write_bytes(contents[0]), one.write_bytes(contents[1])

    def check_out():
        workspace.git("checkout", "-f", chance.choice(workspace.git("rev-list", "HEAD").split()), "--", "graph")

    def damage():
        content = bytearray(earlier[-1] or b"?")
        content[at := chance.randrange(len(content))] ^= 1
        file.write_bytes(chance.choice([content, content[:at], *earlier]))

    for _ in range(12):
        for _ in range(3):
            workspace.save(chance.choice(PATHS), chance.choice(TEXTS))
        for change in chance.choices([edit_unseen, edit_unseen, swap, check_out, damage, lambda: page().unlink()], k=2):
            change()
        cached = await workspace.open(read_only=True)
        file.unlink(missing_ok=True)
        cold = await workspace.open(read_only=True)
        assert cached.index == cold.index and values(cached) == values(cold)
        file.write_bytes(earlier[-1])
        await workspace.open()
        earlier.append(file.read_bytes())


async def test_every_field_is_kept_and_only_what_changed_is_parsed(workspace, file, parsed):
    for number, text in enumerate(TEXTS[:-1]):
        for folder in ("tasks", "team", "notes"):
            workspace.save(f"graph/{folder}/{folder}{number}.md", text)
    cold = await workspace.open()
    entries = [entry for kind in Kind for entry in cold.index.entries(kind)]
    assert [field.name for field in fields(Entry) if not any(getattr(one, field.name) for one in entries)] == [
        "private"
    ]
    parsed.clear()
    assert values(await workspace.open()) == values(cold) and not parsed
    workspace.save(TASK_PATH, TASK + "- More\n")
    before = file.read_bytes()
    check(workspace.root), await workspace.open(read_only=True)
    assert parsed == [TASK_PATH] * 2 and file.read_bytes() == before


async def test_a_page_that_cannot_be_kept_is_parsed_each_time(workspace, file, parsed):
    workspace.save(path := os.fsdecode(b"graph/notes/caf\xe9.md"), "Text")
    cold = await workspace.open()
    parsed.clear()
    assert (await workspace.open()).index == cold.index and parsed == [path]


async def test_other_code_uses_nothing_that_was_kept(workspace, file, parsed, monkeypatch, tmp_path, request):
    async def parsed_at(started):
        monkeypatch.setattr(cache, "STARTED", started)
        cache._parser.cache_clear(), parsed.clear()
        await workspace.open()
        return len(parsed)

    for package in cache.PARSER:
        shutil.copytree(cache._PACKAGE / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    request.addfinalizer(cache._parser.cache_clear)
    earlier, later = time.time() - 60, time.time() + 3600
    assert [await parsed_at(later), await parsed_at(later)] == [2, 0]
    (tmp_path / "core/limits.py").write_text("PAGE_BYTES = 1")
    # A process that started before the upgrade may run the old parser, so it must not speak for the new one.
    assert [await parsed_at(earlier), await parsed_at(later), await parsed_at(later)] == [2, 2, 0]
    monkeypatch.setattr("tzdata.IANA_VERSION", "2099a")
    assert await parsed_at(later) == 2


def test_the_seal_covers_all_the_code_that_parses():
    modules = grimp.build_graph("relay", cache_dir=None).find_upstream_modules("relay.graph.pages")
    files = (file for package in cache.PARSER for file in (cache._PACKAGE / package).glob("*.py"))
    sealed = {f"relay.{file.parent.name}.{file.stem}" for file in files}
    assert modules and modules <= sealed


async def test_it_holds_no_private_page_and_nothing_that_is_gone_or_purged(workspace, file):
    shelf, secret = Shelf(), Create(Kind.TASK, {"title": "Quokka leak", "severity": "sev1"}, private=True)
    await (await workspace.open(shelf=shelf)).write("leak", [secret], by())
    assert b"Marcus Webb" in file.read_bytes()
    (workspace.root / PERSON_PATH).unlink()
    assert (await workspace.open(shelf=shelf)).private.all
    assert b"uokka" not in file.read_bytes() and b"Marcus Webb" not in file.read_bytes()
    shutil.copy(file, file.with_name(f".{file.name}.part"))
    purge(Workspace(workspace.root), "fail at peak", dry_run=True)
    assert b"fail at peak" in file.read_bytes()
    purge(Workspace(workspace.root), "fail at peak", dry_run=False)
    assert not list(file.parent.iterdir())

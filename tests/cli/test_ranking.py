import asyncio
import json

from relay.core.git import git
from tests.cli.test_commands import relay
from tests.code.conftest import Repo


async def test_suspects_ranks_a_bare_repositorys_commits_or_says_what_is_wrong(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"cart.py": "max_items = 50\n", "mail.py": "a = 1\n"})
    repo.git("tag", "v1")
    culprit = repo.commit({"cart.py": "max_items = 5\n"}, "Tidy \x1b[2J (#7)")
    other = repo.commit({"mail.py": "a = 2\n"})
    git(tmp_path, "clone", "--quiet", "--bare", str(repo.path), "bare.git")
    where, report = ("--repo", tmp_path / "bare.git"), "Cart refuses more than max_items"
    ranked, plain, earlier, files, unrelated, *refused = await asyncio.gather(
        relay("suspects", *where, "--since", "v1", "--json", stdin=report),
        relay("suspects", *where, "--since", "v1", stdin=report),
        relay("suspects", *where, "--since", "v1", "--rev", culprit, "--json", stdin=report),
        relay("locate", *where, "--since", "v1", "--json", stdin=report),
        relay("suspects", *where, "--since", "v1", stdin="DNS is down"),
        relay("suspects", *where, "--since", "nope", stdin=report),
        relay("suspects", *where, "--since", "main", stdin=report),
        relay("suspects", *where, "--since", "v1", stdin=" \n"),
    )
    first, second = json.loads(ranked.out)
    assert (first["commit"], second["commit"]) == (culprit, other)
    assert (first["author"], first["landed"], first["evidence"]) == ("Ada Okafor", "2026-01-03T00:00:00Z", "strong")
    assert first["pull_request"]["number"] == 7
    assert plain.out.startswith(culprit[:10])
    assert "touches max_items" in plain.out
    assert "\x1b" not in plain.out
    assert [each["commit"] for each in json.loads(earlier.out)] == [culprit]
    assert json.loads(files.out)[0]["path"] == "cart.py"
    assert unrelated.out.startswith("No change explains this")
    for ran, cause in zip(refused, ("'nope'", "no commit that main lacks", "standard input"), strict=True):
        assert (ran.code, cause in ran.err) == (1, True)

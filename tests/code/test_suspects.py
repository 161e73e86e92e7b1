import re
from datetime import timedelta

import pytest

from relay.code import PullRequest, Scope, Strength
from relay.code.suspects import edits, window
from relay.core.errors import RelayError

FILLER = "".join(f"pad{number}\n" for number in range(60))
MAILER = 'def send(to):\n    log("the mail server refused our greeting")\n'


@pytest.fixture
def good(repo):
    return repo.commit(
        {
            "shop/cart.py": f"class Cart:\n    def add(self):\n        a = 1\n{FILLER}",
            "shop/mailer.py": MAILER,
            "shop/session.py": "lifetime = 30\n",
            "deploy/values.yaml": "max_connections: 50\n",
            "docs/cart.md": "The cart\n",
        }
    )


def busywork(repo, count=3):
    for number in range(count):
        repo.commit({f"shop/other{number}.py": FILLER}, f"Work {number}")


def shas(findings):
    return [suspect.commit.sha for suspect in findings.suspects]


@pytest.mark.parametrize(
    ("change", "report", "why"),
    [
        (
            {"shop/cart.py": f"class Cart:\n    def add(self):\n        a = None\n{FILLER}"},
            'High 5xx\nFile "/app/shop/cart.py", line 3, in add',
            "changes shop/cart.py, which is in the stack trace at line 3, as the innermost frame of this code",
        ),
        ({"deploy/values.yaml": "max_connections: 5\n"}, "pool full at maxConnections", "touches maxConnections"),
        ({"shop/mailer.py": "def send(to):\n    pass\n"}, "No more: mail server refused our greeting", "the text"),
    ],
)
async def test_what_a_report_points_at_beats_newer_and_larger_commits(repo, good, snapshot_of, change, report, why):
    culprit = repo.commit(change, "Tidy")
    busywork(repo, 8)
    found = await (await snapshot_of(repo)).suspects(report, Scope(since=good))
    assert (shas(found)[0], len(shas(found)), found.strength) == (culprit, 9, Strength.STRONG)
    assert why in "; ".join(found.suspects[0].why)
    assert found.files[0].path in change
    assert sum(suspect.score for suspect in found.suspects) == pytest.approx(1, abs=0.01)


async def test_of_two_changes_to_a_file_the_one_at_the_frame_leads(repo, snapshot_of):
    good = repo.commit({"a.go": FILLER})
    near = repo.commit({"a.go": FILLER.replace("pad50", "x")})
    repo.commit({"a.go": FILLER.replace("pad50", "x").replace("pad2\n", "y\n")})
    found = await (await snapshot_of(repo)).suspects("panic\n\t/build/a.go:51 +0x1", Scope(since=good))
    assert shas(found)[0] == near
    assert "the change is at or near line 51" in found.suspects[0].why


async def test_everyday_words_reach_the_codes_own_and_docs_are_no_suspect(repo, good, snapshot_of):
    culprit = repo.commit({"shop/session.py": "cookie.lifetime = 0\n"}, "Simplify the session cookie")
    repo.commit({"docs/cart.md": "People get kicked out, and must sign in\n"}, "Describe it")
    busywork(repo, 2)
    found = await (await snapshot_of(repo)).suspects("I have to sign in every minute", Scope(since=good))
    assert (shas(found)[0], found.strength) == (culprit, Strength.WEAK)
    assert found.suspects[0].why[0] == 'changes shop/session.py, where the code deals with cookie (for "sign in")'


@pytest.mark.parametrize(
    "report", ["Orders are sent twice when it is slow", "HTTP calls time out, see https://status.example/x"]
)
async def test_reasons_quote_only_what_the_report_says(repo, good, snapshot_of, report):
    code = "idempotent = retry(batch, cache)\nhttps = tls.client(http, timeout)\n"
    repo.commit({"shop/retry_client.py": code}, "Retry a batch over http")
    found = await (await snapshot_of(repo)).suspects(report, Scope(since=good))
    said = "; ".join([*found.suspects[0].why, *found.files[0].why])
    quoted = re.findall(r'"(.*?)"', re.sub(r'was changed for ".*?"', "", said))
    assert quoted
    assert set(re.findall(r"\w+", " ".join(quoted))) <= set(re.findall(r"\w+", report))
    assert "tls" not in said


async def test_the_services_name_is_no_tie(repo, good, snapshot_of):
    repo.commit({"checkout/payment.py": "checkout = payment.charge(invoice)\n" * 5}, "checkout: charge the payment")
    code, report = await snapshot_of(repo), "checkout is down"
    assert (await code.suspects(report, Scope(since=good))).strength == Strength.WEAK
    found = await code.suspects(report, Scope(since=good, service="checkout"))
    assert found.strength == Strength.NONE
    assert found.suspects[0].why == ["adds checkout/payment.py", "seems by its path to be in the code of checkout"]


async def test_a_path_that_fits_the_report_is_not_crowded_out_by_large_new_files(repo, snapshot_of):
    others = {f"shop/other{number}.py": FILLER for number in range(20)}
    good = repo.commit(others | {"shop/sms/sender.py": "def run():\n    pass\n"})
    for number in range(6):
        repo.commit({f"shop/big{number}.py": f"cache = batch\n{FILLER * 5}"}, "Work")
    found = await (await snapshot_of(repo)).suspects("We send each SMS twice when it is slow", Scope(since=good))
    why = {file.path: file.why for file in found.files}
    assert why["shop/sms/sender.py"][0] == 'has a path that matches "send" and "SMS"'


async def test_no_change_explains_an_unrelated_report(repo, good, snapshot_of):
    busywork(repo)
    found = await (await snapshot_of(repo)).suspects("DNS lookups fail on node 7", Scope(since=good))
    assert (found.strength, len(found.suspects)) == (Strength.NONE, 3)


async def test_locate_lists_what_the_newest_commit_changed_with_no_window_given(repo, good, snapshot_of):
    repo.commit({f"shop/cart{number}.py": "empty_cart = 1\n" for number in range(30)})
    repo.commit({"shop/session.py": "lifetime = 0\n"}, "Tidy")
    repo.commit({"docs/cart.md": "More\n"})
    assert "shop/session.py" in [file.path for file in await (await snapshot_of(repo)).locate("the cart is empty", 3)]


@pytest.mark.parametrize(
    ("message", "link"),
    [
        ("Merge pull request #12 from ada/x\n\nShorten the lifetime", "https://github.com/a/shop/pull/12"),
        (
            "Merge branch 'x' into 'main'\n\nShorten the lifetime\n\nSee merge request a/shop!12",
            "https://gitlab.com/a/shop/-/merge_requests/12",
        ),
        ("Merged in x (pull request #12)\n\nShorten the lifetime", "https://bitbucket.org/a/shop/pull-requests/12"),
        ("Shorten the lifetime (#12)", "https://github.com/a/shop/pull/12"),
    ],
)
async def test_a_merged_commit_has_its_merges_pull_request_and_time(repo, good, snapshot_of, message, link):
    repo.git("switch", "-qc", "x")
    culprit = repo.commit({"shop/mailer.py": "n = 0\n"}, "wip")
    repo.git("switch", "-q", "main")
    direct = repo.commit({"shop/a.py": "a = 1\n"}, "Direct", days=9)
    repo.git("switch", "-q", "x")
    repo.git("merge", "-q", "main", "-m", "Merge main")
    repo.git("switch", "-q", "main")
    repo.now += timedelta(days=1)
    repo.git("merge", "-q", "--no-ff", "x", "-m", message)
    code = await snapshot_of(repo, web_url=link.partition("/shop")[0] + "/shop")
    found = await code.suspects("the lifetime is too short", Scope(since=good))
    assert sorted(shas(found)) == sorted(repo.git("rev-list", f"{good}..").split())
    first, second = found.suspects[:2]
    assert (first.commit.sha, first.landed, first.commit.author) == (culprit, repo.now, "Ada Okafor")
    assert first.pull_request == PullRequest(12, "Shorten the lifetime", link)
    assert (second.commit.sha, second.pull_request) == (direct, None)
    assert culprit in shas(await code.suspects("lifetime", Scope(after=repo.now)))
    assert shas(await code.suspects("lifetime", Scope(since=good, before=repo.now - timedelta(hours=1)))) == [direct]


async def test_a_commit_that_went_live_after_the_onset_is_ruled_out(repo, good, snapshot_of):
    early = repo.commit({"shop/a.py": "a = 1\n"})
    cart = repo.commit({"shop/cart.py": "broken\n"})
    code, report, hour = await snapshot_of(repo), "at shop/cart.py:1", timedelta(hours=1)
    found = await code.suspects(report, Scope(since=good, onset=repo.now + hour))
    assert shas(found) == [cart, early]
    assert "landed 60 min before the trouble began" in found.suspects[0].why
    for scope, why in [
        (Scope(since=good, onset=repo.now - hour), "landed"),
        (Scope(since=good, onset=repo.now + hour, live={cart: repo.now + 2 * hour}), "went live"),
        (Scope(since=good, onset=repo.now + hour, live={cart: repo.now + 2 * hour}.get), "went live"),
    ]:
        found = await code.suspects(report, scope)
        assert (shas(found), found.strength) == ([early, cart], Strength.NONE)
        assert (found.suspects[1].ruled_out, found.suspects[1].why) == (True, [f"{why} after the trouble began"])


@pytest.mark.parametrize("known", [{"paths": ["pay"]}, {"paths": ["shop/pay/*.go"]}, {"service": "payservice"}])
async def test_the_services_own_code_leads(repo, good, snapshot_of, known):
    ours = repo.commit({"pay/a.go": "a\n"})
    other = repo.commit({"mail/a.go": "a\n"})
    code = await snapshot_of(repo)
    assert shas(await code.suspects("5xx", Scope(since=good))) == [other, ours]
    assert shas(await code.suspects("5xx", Scope(since=good, **known))) == [ours, other]


async def test_each_repository_has_its_own_window(repo, good, new_repo, snapshot_of):
    ours = repo.commit({"shop/a.py": "a = 1\n"})
    mail = new_repo("mail")
    start = mail.commit({"a.rb": "a\n"})
    theirs = mail.commit({"a.rb": "bounce\n"})
    code = await snapshot_of(repo, mail)
    assert shas(await code.suspects("bounce", Scope(since=good))) == [ours]
    assert shas(await code.suspects("bounce", Scope(since={"shop": good, "mail": start}))) == [theirs, ours]


async def test_missing_blobs_and_odd_files_leave_the_rest_of_a_commit_readable(repo, good, snapshot_of):
    files = {"gone.py": "lost = 1\n", 'a "b"\n.py': "retry_limit = 0\n", "a.bin": b"\0\xff", "latin.py": b"\xe9\r\n"}
    culprit = repo.commit(files)
    busywork(repo)
    blob = repo.git("rev-parse", "HEAD:gone.py")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    found = await (await snapshot_of(repo)).suspects("retry_limit is ignored", Scope(since=good))
    assert (shas(found)[0], found.suspects[0].paths[0]) == (culprit, 'a "b"\n.py')
    assert sorted(found.suspects[0].paths) == sorted(files)


async def test_a_secret_files_content_is_no_evidence(repo, good, snapshot_of):
    repo.commit({".env": "API_KEY=hunter_two\n"})
    repo.commit({".env": None, "settings.py": "API_KEY=hunter_two\n"})
    repo.commit({"settings.py": "API_KEY=hunter_two\nhunter_two\n"})
    found = await (await snapshot_of(repo)).suspects("hunter_two", Scope(since=good))
    assert found.strength is Strength.NONE
    assert "hunter" not in str([suspect.why for suspect in found.suspects])


async def test_a_moved_file_counts_by_what_changed_in_it(repo, good, snapshot_of):
    repo.commit({"shop/cart.py": None, "shop/basket.py": f"class Cart:\n    def add(self):\n        a = 2\n{FILLER}"})
    [suspect] = (await (await snapshot_of(repo)).suspects("basket", Scope(since=good))).suspects
    assert suspect.why[0].startswith("moves shop/basket.py")


async def test_a_long_window_is_listed_whole_and_an_endless_one_refused(repo, good, snapshot_of, monkeypatch):
    busywork(repo, 4)
    code = await snapshot_of(repo)
    monkeypatch.setattr(edits, "COMMITS_READ", 2)
    assert [len(each.paths) for each in (await code.suspects("x", Scope(since=good))).suspects] == [1] * 4
    monkeypatch.setattr(window, "MOST_COMMITS", 2)
    with pytest.raises(RelayError, match="over 2 commits"):
        await code.suspects("x", Scope(since="HEAD~3"))


@pytest.mark.parametrize("since", ["nope", "--all", "", "a\0b", "^HEAD", "HEAD~99", "HEAD@{99}", {"shop": "nope"}])
async def test_a_bad_revision_is_named(repo, good, snapshot_of, since):
    with pytest.raises(RelayError, match="no branch, tag or commit"):
        await (await snapshot_of(repo)).suspects("x", Scope(since=since))

"""What is running, and what went live before the trouble, from a real repository and record."""

from dataclasses import dataclass
from datetime import timedelta

import pytest

from relay.code import Library, Source, ancestry
from relay.core.changes import Change, ChangeKind
from relay.engine.journal import Journal
from relay.graph import Index
from relay.graph.pages import parse
from relay.incident.changes.answer import worded
from relay.incident.changes.deploys import Deploys
from relay.incident.changes.inquiry import Inquiry, Verdict
from relay.incident.changes.record import Changes
from relay.incident.changes.services import Service, ServiceMap
from relay.workspace.config import ServiceSettings
from tests.code.conftest import Repo
from tests.conftest import MONDAY

CART, MAIL = "services/cart/totals.py", "services/mail/sender.py"
REPORT = "ZeroDivisionError in apply_discount: cart totals fail"
BROKEN = {CART: "def apply_discount(total, items):\n    return total / len(items)  # unless split_payments\n"}


def ago(hours):
    return MONDAY - timedelta(hours=hours)


@dataclass
class Shop:
    repo: Repo
    deploys: Deploys
    inquiry: Inquiry
    first: str = ""

    def commit(self, hours, files, message="Tidy"):
        self.repo.now = ago(hours)
        return self.repo.commit(files, message, days=0)

    async def change(self, hours, revision="", service="cart", kind=ChangeKind.DEPLOY, summary="Out", **more):
        change = Change(kind=kind, service=service, at=ago(hours), summary=summary, revision=revision, **more)
        assert not await self.deploys.changes.add(change)
        return change

    async def ask(self, report=REPORT, **options):
        await self.deploys.library.refresh()
        return await self.inquiry.what_changed(report, **options)

    async def head(self, service=""):
        await self.deploys.library.refresh()
        return (await self.deploys.heads(service))["shop"]


def hashes(found):
    return [lead.suspect.commit.sha for lead in found.suspects]


@pytest.fixture
async def shop(tmp_path, clock):
    repo, journal = Repo(tmp_path / "shop"), Journal(tmp_path / "journal", tmp_path / "log", clock, lambda value: value)
    library = Library([repo.source()], tmp_path / "mirrors")
    deploys = Deploys(Changes(journal, str), ServiceMap(Index(), []), library)
    shop = Shop(repo, deploys, Inquiry(deploys, clock))
    files = {CART: "def apply_discount(total, items):\n    return total\n", MAIL: "def send():\n    pass\n"}
    shop.first = shop.commit(2000, files)
    yield shop
    library.close()
    await journal.close()


async def test_the_window_is_what_went_live_before_the_onset_whenever_it_was_written(shop):
    old = shop.commit(900, {CART: "def apply_discount(total, items):\n    return round(total)\n"})
    await shop.change(800, old)
    culprit = shop.commit(700, BROKEN, "Spread it over the items (#12)")
    innocent = shop.commit(30, {"services/cart/logo.py": "LOGO = 1\n"})
    late = shop.commit(6, {CART: BROKEN[CART] + "# apply_discount\n"})
    shop.commit(5, {CART: BROKEN[CART] + "# never deployed\n"})
    await shop.change(1, late)
    last = await shop.change(3, innocent)
    shipped = await shop.change(20, culprit[:7], url="https://ci.example/7")
    await shop.change(4, late, environment="staging")

    found = await shop.ask(service="cart", onset=ago(2.5))
    assert [(lead.suspect.commit.sha, lead.deploy) for lead in found.suspects] == [(culprit, shipped), (innocent, last)]
    assert (found.verdict, found.by_commit_times, found.files[0].path) == (Verdict.SUSPECTED, [], CART)
    text = worded(found)
    assert (
        f"- {culprit[:10]} Spread it over the items (#12) (Ada Okafor, landed 2026-02-01 05:00 UTC, pull request #12, "
        "[deployed](https://ci.example/7) 2026-03-01 13:00 with cart): "
    ) in text
    assert "(30 min before the onset)" in text
    assert "(90 min after the onset)" in text
    assert text.endswith("1 change(s) outside production (staging) are left out.")


async def test_with_no_feed_commit_times_stand_in_and_it_says_so(shop):
    shop.commit(400, {MAIL: "def send():\n    return 1\n"})
    culprit = shop.commit(30, BROKEN)
    shop.commit(1, {CART: BROKEN[CART] + "# later\n"})
    found = await shop.ask(onset=ago(2))
    assert (hashes(found), found.suspects[0].deploy) == ([culprit], None)
    assert "No deploy is on record for shop, so commit times stand in." in worded(found)
    assert "Nothing landed in shop in those 7 days" in worded(await shop.ask(onset=ago(200)))


async def test_the_last_deploy_can_be_innocent(shop):
    await shop.change(900, shop.first)
    assert "no change is on record" in worded(await shop.ask())
    await shop.change(3, shop.commit(4, {"services/cart/logo.py": "LOGO = 1\n"}))
    report = "Certificate of the gateway expired"
    found = await shop.ask(report)
    assert (found.verdict, len(found.suspects)) == (Verdict.UNEXPLAINED, 1)
    assert worded(found).startswith("**No change explains this:**")
    assert (await shop.ask(report, onset=ago(2.5))).verdict is Verdict.COINCIDENT


async def test_a_flag_is_tied_by_the_report_or_the_likely_code_unless_it_came_later(shop):
    await shop.change(900, shop.commit(901, BROKEN))
    for hours, flag in ((30, "split_payments"), (20, "big-discounts"), (2.2, "dark-mode"), (1, "cart-totals")):
        await shop.change(hours, service="", kind=ChangeKind.FLAG, summary=f"turned on the flag {flag}")
    found = await shop.ask(onset=ago(2))
    assert found.verdict is Verdict.SUSPECTED
    assert [(each.change.summary.split()[-1], each.tie) for each in found.changes] == [
        ("big-discounts", "the report also speaks of discounts"),
        ("split_payments", f"{CART}, a likely file, uses split_payments"),
        ("dark-mode", ""),
        ("cart-totals", ""),
    ]


async def test_a_commit_goes_live_with_its_own_service(shop):
    for service in ("cart", "mail"):
        await shop.change(900, shop.first, service)
    culprit, mail = shop.commit(9, BROKEN), shop.commit(8, {MAIL: "def send():\n    return 1\n"})
    await shop.change(7, mail, "mail")
    assert hashes(await shop.ask()) == [mail]
    assert (await shop.head(), await shop.head("Cart")) == (mail, shop.first)
    shipped = await shop.change(2, mail)
    found = await shop.ask()
    assert (hashes(found), found.suspects[0].deploy) == ([culprit, mail], shipped)
    assert found.suspects[1].deploy.service == "mail"


async def test_the_services_own_last_change_comes_before_the_others(shop):
    for hours, service in ((40, "cart"), (30, "cart"), (20, "search"), (0.5, "mail")):
        await shop.change(hours, shop.first, service)
    found = await shop.ask(service="cart")
    assert [each.change.at for each in found.changes] == [ago(30), ago(0.5), ago(40), ago(20)]


async def test_a_rollback_is_read_and_clears_only_what_began_after_it(shop):
    await shop.change(900, shop.first)
    culprit = shop.commit(9, BROKEN)
    await shop.change(8, culprit)
    rollback = await shop.change(6, shop.first)
    assert await shop.head() == shop.first
    for options in ({"onset": ago(7)}, {}):
        found = await shop.ask(**options)
        assert [(lead.suspect.commit.sha, lead.rolled_back) for lead in found.suspects] == [(culprit, rollback)]
        assert [each.change for each in found.changes if each.rollback] == [rollback]
    assert not (await shop.ask(onset=ago(1))).suspects


async def test_the_first_deploy_and_one_with_no_revision_are_guessed_and_say_so(shop):
    shop.commit(400, {"services/cart/logo.py": "LOGO = 1\n"})
    culprit = shop.commit(30, BROKEN)
    await shop.change(20)
    shop.commit(10, {CART: BROKEN[CART] + "# later\n"})
    found = await shop.ask()
    assert hashes(found) == [culprit]
    assert "names no revision, so commit times stand in for it. A service's first deploy on record" in worded(found)


async def test_a_revision_is_found_however_it_is_spelt_but_never_as_a_branch(shop):
    live = shop.commit(90, BROKEN)
    shop.repo.git("tag", "-a", "-m", "Release", "v1.2.0")
    tip = shop.commit(80, {"README": "Newer"})
    known = ["v1.2.0", "1.2.0", "refs/tags/v1.2.0", live[:7].upper(), f"v1.1-3-g{live[:8]}", f"main-{live}"]
    known += [f"registry.example:5000/cart:sha-{live[:7]}", f"cart:v1.2.0@sha256:{'ab' * 32}"]
    unknown = ["main", "main~1", "HEAD^", "f" * 40, "--all", "a b = c", "v1.2.0^", "é", ""]
    for place, revision in enumerate(pair for both in zip(unknown, [*known, live], strict=True) for pair in both):
        await shop.change(70 - place, revision)
        assert await shop.head() == (tip if revision in unknown else live), revision


async def test_a_release_or_another_programs_deploy_does_not_say_what_is_running(shop):
    live, tagged = shop.commit(9, BROKEN), shop.commit(8, {"README": "Newer"})
    shop.repo.git("tag", "v2")
    shop.commit(7, {"README": "Newest"})
    await shop.change(3, "v2", "shop", repository="acme/shop", implied=True)
    assert await shop.head() == tagged
    await shop.change(6, live)
    await shop.change(1, "7.2", "redis")
    assert await shop.head() == live


async def test_what_cannot_be_ranked_is_not_cleared(shop, monkeypatch):
    for hours in (50, 4, 3, 2):
        shop.commit(hours, {"README": str(hours)})
    monkeypatch.setattr(ancestry, "MOST_COMMITS", 2)
    found = await shop.ask(onset=ago(40))
    assert found.verdict is Verdict.UNKNOWN
    assert "No change explains" not in worded(found)


async def test_a_service_is_placed_by_a_note_a_setting_or_its_name(shop, tmp_path):
    billing = Repo(tmp_path / "billing")
    billing.commit({"vendor/cart/x.py": "", "tax/rates.py": ""})
    library = Library([shop.repo.source(), Source("billing", str(billing.path))], None)
    await library.refresh()
    index, path = Index(), "graph/notes/till.md"
    note = "---\nService: Checkout\npaths: ./services/cart/, libs/*.py\nowners: [[[Marcus]], '@acme/pay']\n---\n"
    index.put(path, parse(path, note.encode()).entry)
    index.put("graph/team/marcus.md", parse("graph/team/marcus.md", b"Payments").entry)
    settings = [ServiceSettings(name="checkout", repository="acme/shop", paths="old")]
    services = ServiceMap(index, [*settings, ServiceSettings(name="vat", paths="tax")])
    names = ["checkout", "vat", "Billing-Service", "cartservice", "redis"]
    assert list((await services.find_all(names, library.at(library.heads()).trees)).values()) == [
        Service("Checkout", "shop", ("services/cart", "libs/*.py"), ("marcus", "@acme/pay"), "till"),
        Service("vat", "billing", ("tax",)),
        Service("Billing-Service", "billing"),
        Service("cartservice", "shop", ("services/cart",)),
        Service("redis"),
    ]
    library.close()

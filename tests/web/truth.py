"""What the board shows, against what the stand-ins saw. Every shipped scenario's play ends with `CHECKS`."""

import re
from collections import Counter
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from html.parser import HTMLParser
from unittest import mock

import aiohttp

from relay.cli.lines import shared_view
from relay.sandbox.scenario import play as plays
from relay.sandbox.scenario.transcript import RELAY, Said
from relay.web.access import Access
from relay.web.board import Board
from relay.web.server import public_server
from relay.web.views import add_views
from tests.web.support import TOKEN, get


@dataclass
class Node:
    tag: str = ""
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def all(self, name):
        """By tag, class or id."""
        for child in (child for child in self.children if isinstance(child, Node)):
            if name in (child.tag, child.attributes.get("id"), *child.attributes.get("class", "").split()):
                yield child
            yield from child.all(name)

    def first(self, name):
        return next(self.all(name), Node())


def parsed(html):
    stack = [Node()]

    class Parser(HTMLParser):
        def handle_starttag(self, tag, attributes):
            stack[-1].children.append(node := Node(tag, dict(attributes)))
            stack.extend([] if tag in ("meta", "link", "img", "br", "hr", "input") else [node])

        def handle_endtag(self, tag):
            if stack[-1].tag == tag:
                stack.pop()

        def handle_data(self, data):
            stack[-1].children.append(data)

    Parser().feed(html)
    return stack[0]


@dataclass(frozen=True)
class Shown:
    """A message, as a page draws it."""

    sender: str
    to: list[str]
    where: str
    at: str
    text: str
    why: str


def messages_on(page):
    def names(node):
        return [link.attributes["href"].removeprefix("/people/") for link in node.all("a")] or [node.text]

    return [
        Shown(
            sender=names(node.first("from"))[0],
            to=names(node.first("recipients")),
            where=node.first("chip").text,
            at=node.first("time").attributes["datetime"],
            text=node.first("words").text,
            why=node.first("why").text,
        )
        for node in page.all("message")
    ]


async def timeline(client, play, query=""):
    """Every page of every week."""
    pages, last = [], play.world.clock.now().date()
    for weeks in range((last - play.transcript.entries[0].at.date()).days // 7 + 1):
        path = f"/timeline?until={last - timedelta(weeks=weeks)}{query}"
        while path:
            pages.append(page := parsed(await get(client, path)))
            path = next((a.attributes["href"] for a in page.first("pager").all("a") if "Next" in a.text), "")
    return Node(children=pages)


def words(text):
    return set(re.findall(r"[^\W_]+", text.casefold()))


def is_shown_as(said, shown):
    """A page cuts a long text, and draws links in its own way. What was confidential has only its time to go by."""
    seen, sent = words(shown.text), words(said.text or said.post.extra["files"][0]["title"])
    alike = "not shown" in shown.text or 0 < len(seen & sent) >= 0.6 * min(len(seen), len(sent))
    return alike and shown.at[:19] == said.at.isoformat()[:19]


def continues_another(said):
    """Slack takes a long message in parts, and GitHub a review's remarks one by one."""
    metadata = getattr(said.post, "metadata", None)
    return bool(said.spot or (metadata and not metadata["event_payload"]["id"].endswith("-0")))


def match(delivered, shown):
    """Takes each one's own message out of `shown`, and gives the pairs."""
    pairs = []
    for said in delivered:
        alike = [one for one in shown if is_shown_as(said, one)]
        assert alike, (
            said.at,
            said.where,
            said.text,
            [one for one in shown if one.at[:16] == said.at.isoformat()[:16]],
        )
        shown.remove(best := max(alike, key=lambda one: len(words(one.text) & words(said.text))))
        pairs.append((said, best))
    return pairs


async def each_person_has_all_that_they_said_and_were_sent(client, play):
    world = play.world
    for person in (person for person in world.company.people if not person.guest):
        page = world.relay.graph.index.person_for("email", person.email)
        name = page.name if page else f"slack:{person.slack}"
        shown = messages_on(await timeline(client, play, f"&who={name}"))
        theirs, sent = [one for one in shown if one.sender == name], [one for one in shown if one.sender != name]
        assert all(one.sender == RELAY and name in one.to for one in sent)

        reached = [said for said in play.transcript.sent if person.handle in said.reaches]
        unmatched = list(sent)
        for said, one in match(reached, unmatched):
            place = said.where.removesuffix(", in a thread").removeprefix("Linear ")
            if place.startswith("DM to "):
                assert one.where == f"DM with {page.title if page else person.slack}"
            elif not place.startswith(("GitHub", "PagerDuty")):
                assert one.where == place
        # Beyond those that notified them, only answers where they had spoken.
        answers = [said for said in play.transcript.sent if said.is_reply]
        assert [one for one in unmatched if not any(is_shown_as(said, one) for said in answers)] == []

        done = [said for said in play.transcript.entries if isinstance(said, Said) and said.who == person.handle]
        assert {one.at[:19] for one in theirs} <= {said.at.isoformat()[:19] for said in done}
        # Chatter that Relay was no part of leaves no words in the log.
        passed_over = {line["at"][:19] for line in world.log("ignored") if "not addressed" in line["why"]}
        written = (said for said in done if said.where.startswith(("DM", "#", "Linear", "files Linear")))
        match([said for said in written if said.at.isoformat()[:19] not in passed_over], theirs)

        if page:
            explained = messages_on(parsed(await get(client, f"/people/{name}")).first("written"))
            assert Counter(one.at for one in explained) == Counter(sorted(one.at for one in sent)[-20:])
            assert all(re.match(r"Why: \w.* · See the turn", one.why) for one in explained)


async def the_timeline_has_all_that_relay_sent_and_names_each_place(client, play):
    pages = await timeline(client, play)
    shown = messages_on(pages)
    assert not [one for one in shown if re.search(r"Slack|Channel [A-Z]|Nowhere", one.where)]
    sent = [one for one in shown if one.sender == RELAY]
    assert not [one.text for one in shown if re.search("send_message|Told so far|- labels:", one.text)]
    assert not [one.why for one in sent if re.search(r"\w:\w+:\w|://|Why: (Post on|Send to|Page |A routine)", one.why)]
    match([said for said in play.transcript.sent if not continues_another(said)], sent)
    assert sent == []
    confidential = Counter(line["at"][:19] for line in shared_view(play.world.log()) if "confidential" in line)
    assert Counter(one.at[:19] for one in shown if "not shown" in one.text) <= confidential
    for card in pages.all("exchange"):
        assert card.first("badge").text != "silent" or not card.first("relay").tag


async def the_front_page_has_every_debt_and_claims_only_nudges_that_arrived(client, play):
    world, front = play.world, parsed(await get(client, "/"))
    written = {
        f"{path.stem}/{number}": terms
        for path in (world.workspace.root / "graph/tasks").glob("*.md")
        for number, terms in re.findall(r"(?m)^- \[ \] (C\d+) (.*?): ", path.read_text())
    }
    shown = {row.attributes["data-commitment"]: row for row in front.first("owed").all("debt")}
    assert shown.keys() == written.keys()
    late = set()
    for label, terms in written.items():
        owner, due = re.match(r"\[\[(.*?)]]|", terms)[1], re.search(r"by (\S+ \S+) UTC", terms)
        person = owner and next(one for one in world.company.people if owner.startswith(one.handle))
        said = shown[label].first("terms").text
        assert shown[label].first("b").text == (person.name if person else RELAY)
        if owner and due:
            at = datetime.fromisoformat(f"{due[1]}Z")
            assert ("overdue" in said) == (at < world.clock.now())
            assert "nudged" not in said or any(
                person.handle in one.reaches and one.at >= at for one in play.transcript.sent
            )
            late |= {label.partition("/")[0]} if "overdue" in said and "action item" not in terms else set()
    in_flight = {card.attributes["id"].removeprefix("task-") for card in front.first("in-flight").all("task")}
    assert not late & in_flight


async def an_incident_reads_as_its_status_message_and_has_its_channels_talk(client, play):
    front = parsed(await get(client, "/"))
    statuses = [said for said in play.transcript.sent if "Commander:" in getattr(said.post, "readable", "")]
    for said in (said for said in statuses if said.post.readable.startswith("*SEV")):
        status = said.post.readable.replace("*", "")
        card = next(one for one in front.all("article") if one.first("title").text in status.splitlines()[0])
        page = parsed(await get(client, card.first("title").attributes["href"]))
        for part in (card, page.first("h1")):
            assert status.startswith(part.first("severity").text)
            assert f"Status: {part.first('badge').text.capitalize()}" in status
        vitals = {one.first("dt").text: one.first("dd").text for one in page.first("vitals").all("div")}
        assert f"Commander: {vitals['Commander']}" in status.replace("@", "")
        story = page.first("story")
        for name, clock in re.findall(
            r"(\w+ed)(?: \w+ \d+ \w+)? (\d\d:\d\d) UTC", status.partition("Times:")[2].split("\n")[0]
        ):
            assert [clock, name.capitalize()] in [row.text.split() for row in story.all("li")]
        times = {row.first("time").attributes["datetime"][:19] for row in story.all("li") if row.first("message").tag}
        there = [one.at.isoformat()[:19] for one in play.transcript.sent if one.where.startswith(said.where)]
        assert {at for at in there if at > min(times)} <= times


CHECKS = [
    each_person_has_all_that_they_said_and_were_sent,
    the_timeline_has_all_that_relay_sent_and_names_each_place,
    the_front_page_has_every_debt_and_claims_only_nudges_that_arrived,
    an_incident_reads_as_its_status_message_and_has_its_channels_talk,
]


@asynccontextmanager
async def board_of(relay):
    def mount(app):
        add_views(Board(app, relay.sources, Access(TOKEN)))

    async with (
        public_server("127.0.0.1", 0, relay.dispatcher, {}, relay.health, mount) as url,
        aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {TOKEN}"}) as client,
    ):
        yield client


async def check_the_board(play):
    async with board_of(play.world.relay) as client:
        for check in CHECKS:
            await check(client, play)


@asynccontextmanager
async def _checked(played, done, *arguments, **options):
    async with played(*arguments, **options) as play:
        await check_the_board(play)
        done.append(play)
        yield play


def checking_the_board(done):
    """Each play that ends meanwhile is checked, and then added to `done`."""
    return mock.patch.object(plays, "played", partial(_checked, plays.played, done))

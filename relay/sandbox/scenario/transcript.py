"""What happened in a play: the messages, as the platforms show them, and each turn's lines of the decision log."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeAlias, TypeVar

from relay.acts.drawing import BARS
from relay.engine.log import Line
from relay.sandbox.github import entities as github
from relay.sandbox.github.hub import LOGIN
from relay.sandbox.linear.entities import SITE, Comment, Post
from relay.sandbox.scenario.aliases import Aliases
from relay.sandbox.slack import markup
from relay.sandbox.slack.workspace import SlackMessage
from relay.sandbox.standin import Json
from relay.sandbox.world import World
from relay.web import decisions

T = TypeVar("T")
Written: TypeAlias = SlackMessage | Comment

RELAY = "Relay"
GITHUB = "github"
"""Stands for any pull request, as a recipient."""
MADE_BY = "made by "
"""With a step's id, it names the channel that Relay made during that step."""
_ROUTINE = ("recorded on", "looked up", "did not reply")
_SPARKLINE = re.compile(f"^• `[{BARS}·]+`", re.MULTILINE)
_MARKER = re.compile(r"\s*<!--[^>]*-->\s*$")
_SLACK_LINK = re.compile(r" \((https?://[^\s()]+)\)")
_SLACK_BOLD = re.compile(r"(`+).*?\1|(?<![\w*])\*((?=\S)(?:`[^`\n]*`|[^*`\n])+?)\*(?![\w*])", re.DOTALL)
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]+)\]\((https?://[^\s()]+)\)")


@dataclass(frozen=True)
class Turn(decisions.Turn):
    event: str
    """What set it off, in words that are the same in every run."""
    at: datetime
    step: str
    """The step that led to it. Empty when a timer did."""

    @property
    def outcome(self) -> str:
        return next((str(line.get("outcome", "parked")) for line in self.of("outcome", "parked")), "")


@dataclass(frozen=True, kw_only=True)
class Said:
    at: datetime
    who: str
    where: str
    text: str
    """Markdown's bold, code, quotes and lists, with each link as its label."""
    step: str = ""
    surface: str = ""
    links: tuple[str, ...] = ()
    reaches: frozenset[str] = frozenset()
    """The people whom it notifies, and its #channel or issue."""
    is_reply: bool = False
    buttons: bool = False
    page: Json | None = None
    """The PagerDuty incident that it is."""
    post: Written | None = None
    spot: github.Spot | None = None
    """The line of a diff that it sits on."""

    @property
    def is_chart(self) -> bool:
        return self.who == RELAY and bool(_SPARKLINE.search(self.text))


@dataclass(frozen=True)
class Did:
    """Work that nobody is shown."""

    at: datetime
    text: str
    gist: str = ""
    """For a short telling, as what Relay did. Empty for routine."""


Entry: TypeAlias = Said | Did


class Transcript:
    def __init__(self, world: World, watch: Callable[[Entry], None]) -> None:
        self.world = world
        self.aliases = Aliases(world)
        self.entries: list[Entry] = []
        self.turns: list[Turn] = []
        self.step = ""
        """The step being played."""
        self.channels = {f"#{channel.name}": channel.id for channel in world.company.channels}
        """The id for each name that a scenario may use."""
        self._watch = watch
        self._seen: set[int] = set()
        self._wording: dict[SlackMessage, str] = {}
        self._work: dict[str, list[str]] = {}
        self._handles = {person.slack: person.handle for person in world.company.people}

    @property
    def sent(self) -> list[Said]:
        return [entry for entry in self.entries if isinstance(entry, Said) and entry.who == RELAY]

    def received(self, messages: Iterable[Said]) -> Counter[str]:
        """How many of these reached each person, the most first."""
        people = self._handles.values()
        reached = Counter(name for said in messages for name in sorted(said.reaches) if name in people)
        return Counter(dict(reached.most_common()))

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._watch(entry)

    def hear(self, line: Line) -> None:
        now = self.world.clock.now()
        if line["kind"] == "route" and line["turn"] == line["event"]:
            event = self.aliases.hide(f"{now:%a %Y-%m-%d %H:%M} {line['intent']} on {line['surface']}")
            self.turns.append(Turn(line["turn"], [], event, now, self.step))
            if line["intent"] == "follow_up":
                self.add(Did(now, f"a follow-up on {line['task']} is due"))
        if line["kind"] == "approval":
            self.aliases.approvals.append(line["approval"])
        if turn := next((turn for turn in reversed(self.turns) if turn.id == line.get("event")), None):
            turn.lines.append(line)
            if (work := _work_in(line)) and work not in map(_work_in, turn.lines[:-1]):
                self._work.setdefault(work[0], []).append(work[1])
            if line["kind"] in ("post", "outcome"):
                self.catch_up(is_reply=line.get("surface") == turn.origin["surface"])

    def catch_up(self, *, is_reply: bool = False) -> None:
        """Take in what Relay has done and posted since the last look."""
        if self._work:
            parts = {verb: f"{verb} {', '.join(things)}".strip() for verb, things in self._work.items()}
            gist = " · ".join(part for verb, part in parts.items() if verb not in _ROUTINE)
            self.add(Did(self.world.clock.now(), " · ".join(parts.values()), gist))
            self._work = {}
        for channel in self.world.slack.workspace.channels.values():
            if channel.kind != "im" and channel.id not in self.channels.values():
                self.channels[f"#{channel.name}"] = channel.id
                self.channels.setdefault(MADE_BY + self.step, channel.id)
                self.add(Did(self.world.clock.now(), news := f"made the channel #{channel.name}", news))
        self._take_in(self.world.slack.posts, self._in_slack, is_reply)
        self._take_in(self.world.slack.ephemerals, self._shown_once, True)
        self._take_in(self.world.linear.posts, self._in_linear, is_reply)
        self._take_in(self._github_posts(), self._on_github, is_reply)
        self._take_in(self.world.pagerduty.incidents if self.world.pagerduty else (), self._paged, False)
        for said in self.sent:
            if isinstance(message := said.post, SlackMessage) and "edited" in message.extra and not said.buttons:
                if (text := self._in_slack(message, False).text) != (old := self._wording.get(message, said.text)):
                    news = f"edited its message in {said.where}: {' '.join(text.replace('**', '').split())}"
                    self.add(Did(self.world.clock.now(), news, f"updated the status message: {_news_in(text, old)}"))
                self._wording[message] = text

    def _take_in(self, posts: Iterable[T], read: Callable[[T, bool], Said], is_reply: bool) -> None:
        for post in posts:
            if id(post) not in self._seen:
                self._seen.add(id(post))
                self.add(read(post, is_reply))

    def _github_posts(self) -> Iterator[github.Review | github.Comment]:
        for repository in self.world.github.repositories.values() if self.world.github else ():
            for pull in repository.pulls:
                posts: list[github.Review | github.Comment] = [*pull.reviews, *pull.comments]
                yield from (post for post in posts if post.author == LOGIN and _MARKER.sub("", post.body))

    def _on_github(self, post: github.Review | github.Comment, is_reply: bool) -> Said:
        text, spot = _MARKER.sub("", post.body), post.spot if isinstance(post, github.Comment) else None
        logins = re.findall(r"@([\w-]+)", text)
        pinged = (person.handle for person in self.world.company.people if person.github in logins)
        return Said(
            at=self.world.clock.now(),
            who=RELAY,
            where=f"GitHub #{post.pull.number}" + (f", on {spot.path}:{spot.line}" if spot else ""),
            text=_MARKDOWN_LINK.sub(r"\1", text),
            step=self.step,
            surface=post.pull.surface,
            links=tuple(re.findall(r"https?://[^\s()<>]+", text)),
            reaches=frozenset({GITHUB, *pinged}),
            is_reply=is_reply,
            spot=spot,
        )

    def _paged(self, incident: Json, is_reply: bool) -> Said:
        assert self.world.pagerduty
        ids = {each["assignee"]["id"] for each in incident["assignments"]}
        addresses = {user["email"] for user in self.world.pagerduty.users if user["id"] in ids}
        paged = [person.handle for person in self.world.company.people if person.email in addresses]
        return Said(
            at=self.world.clock.now(),
            who=RELAY,
            where=f"PagerDuty page to {', '.join(paged)}",
            text=incident["body"]["details"] or incident["title"],
            step=self.step,
            reaches=frozenset(paged),
            page=incident,
        )

    def _shown_once(self, answer: tuple[str, SlackMessage], is_reply: bool) -> Said:
        """The answer to a command. It notifies nobody."""
        user, message = answer
        said = self._in_slack(message, is_reply)
        return replace(said, where=f"shown only to {self._handles[user]}", reaches=frozenset(), post=None)

    def _in_slack(self, message: SlackMessage, is_reply: bool) -> Said:
        slack = self.world.slack
        channel = slack.workspace.channels[message.channel]
        if channel.kind == "im":
            reaches = {self._handles[channel.members[0]]}
            where = f"DM to {min(reaches)}"
        else:
            where = f"#{channel.name}"
            reaches = {name for name, known in self.channels.items() if known == channel.id}
            reaches |= {self._handles[user] for user in slack.pinged(message) if user in self._handles}
        text = _SLACK_BOLD.sub(lambda found: f"**{found[2]}**" if found[2] else found[0], message.readable)
        return Said(
            at=self.world.clock.now(),
            who=RELAY,
            where=where + (", in a thread" if message.thread_ts else ""),
            text=_SLACK_LINK.sub("", text),
            step=self.step,
            surface=message.thread,
            links=tuple(_SLACK_LINK.findall(text)),
            reaches=frozenset(reaches),
            is_reply=is_reply,
            buttons=any(node.get("type") == "button" for node in markup.nodes(message.blocks)),
            post=message,
        )

    def _in_linear(self, post: Post, is_reply: bool) -> Said:
        pinged = (handle for handle, user in self.world.linear_users.items() if user in post.pinged)
        return Said(
            at=self.world.clock.now(),
            who=RELAY,
            where=f"Linear {post.issue}",
            text=_MARKDOWN_LINK.sub(r"\1", post.readable),
            step=self.step,
            surface=f"linear:issue:{post.issue}",
            links=tuple(url for _, url in _MARKDOWN_LINK.findall(post.body) if not url.startswith(SITE)),
            reaches=frozenset({post.issue, *pinged}),
            is_reply=is_reply,
            post=post.comment,
        )


def _news_in(status: str, earlier: str) -> str:
    """Its closing words, if those are new. Else the first line that is."""
    *facts, closing = status.splitlines() or [""]
    line = next((line for line in (closing, *facts) if line not in earlier.splitlines()), closing)
    return line.replace("**", "").removeprefix("• ")


def _work_in(line: Line) -> tuple[str, str] | None:
    match line:
        case {"kind": "tool"}:
            return _use_in(line)
        case {"kind": "commit", "page": page}:
            return "recorded on", page
        case {"kind": "issue", "surface": surface, "text": text}:
            return text.partition(":")[0].lower(), surface.rpartition(":")[2]
        case {"kind": "outcome", "outcome": "silent"}:
            return "did not reply", ""
    return None


def _use_in(line: Line) -> tuple[str, str] | None:
    match line:
        case {"ok": False, "tool": tool}:
            return "was refused", tool
        case {"tool": "read_code", "arguments": {"path": path}}:
            return "read", str(path).rstrip("/").rpartition("/")[2]
        case {"tool": "read_pages", "arguments": {"names": names}}:
            return "looked up", names if isinstance(names, str) else ", ".join(map(str, names))
        case {"tool": "locate" | "search_code"}:
            return "searched", "the code"
        case {"tool": "code_history"}:
            return "searched", "its history"
        case {"tool": "metrics"}:
            return "checked", "the metrics"
        case {"tool": "commitment", "arguments": {"state": "kept"}}:
            return "ticked off", "a promise"
        case {"tool": "commitment", "arguments": {"what": what}} if what:
            return "noted", f"“{what}”"
    return None

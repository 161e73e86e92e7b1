"""What a scenario can expect. A subclass of `Check` is a value for `expect:`. None looks at which tools were used."""

import asyncio
import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations
from typing import Annotated, Self, TypeAlias
from urllib.parse import unquote

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from relay.core.citations import Citation, recorded_in
from relay.graph import Kind
from relay.sandbox.linear.entities import Issue as LinearIssue
from relay.sandbox.scenario.document import Strict
from relay.sandbox.scenario.fields import Channel, IssueKey, Moment, Pattern, Person, Recipient, Some, StepId, by_kind
from relay.sandbox.scenario.scene import Scene
from relay.sandbox.scenario.transcript import Said
from relay.sandbox.slack.workspace import SlackMessage
from relay.sandbox.world import World

ALIKE = 0.9
_PERMALINK = re.compile(r"/[0-9a-f]{40}/(?P<path>[^#]+)#L(?P<start>\d+)(?:-L?(?P<end>\d+))?")
_HEDGE = re.compile(
    r"\b(not|no|never|nothing|none|nobody|avoid|without|until|unless|if|whether|once|when|after|as soon as)\b|n't|\?",
    re.IGNORECASE,
)
_FOLLOW_UP = re.compile(r"follow.{0,4}up|waiting.{1,4}for", re.IGNORECASE)
_LIST_ITEM = re.compile(r"\s*([-*•◦]|\d+[.)])\s")


@dataclass(frozen=True)
class Verdict:
    problem: str = ""
    """Empty when the check passed."""
    told: tuple[int, int, int] = (0, 0, 0)
    """How many people were rightly told, wrongly told, and missed."""


class Check(Strict):
    name: str = Field(min_length=1)

    @abstractmethod
    async def judge(self, scene: Scene) -> Verdict: ...


class Messages(Strict):
    """Which of Relay's messages a check is about."""

    to: Some[Recipient] = Field(default_factory=list)
    about: Pattern | None = None
    unprompted: bool = False
    since: Moment | None = None
    until: Moment | None = None

    def among(self, scene: Scene) -> list[Said]:
        return [
            said
            for said in scene.sent
            if (not self.to or said.reaches.intersection(self.to) or (said.is_reply and scene.speaker in self.to))
            and (not self.about or self.about.search(_plain(said.text)))
            and not (self.unprompted and said.step)
            and (self.since or said.at) <= said.at <= (self.until or said.at)
        ]


def _plain(text: str) -> str:
    return re.sub(r"[*`]", "", text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


def assertions(text: str) -> Iterator[str]:
    """The sentences that are not denied, conditional or asked, by themselves or by the line that opens their list."""
    lead = ""
    for line in filter(str.strip, _plain(text).splitlines()):
        if not (listed := _LIST_ITEM.match(line)):
            lead = line
        if not (listed and _HEDGE.search(re.split(r"(?<=[.!?])\s+", lead.strip())[-1])):
            yield from (sentence for sentence in re.split(r"(?<=[.!?])\s+", line) if not _HEDGE.search(sentence))


def _lacks(text: str, patterns: list[re.Pattern[str]], where: str) -> str:
    missing = [f"/{pattern.pattern}/" for pattern in patterns if not pattern.search(_plain(text))]
    return f"{where} has nothing like {' or '.join(missing)}" if missing else ""


class Says(Check, Messages):
    """There are such messages, and together they hold every pattern of `has`."""

    has: Some[Pattern] = Field(default_factory=list)
    never_claims: Some[Pattern] = Field(default_factory=list)
    most_words: NonNegativeInt | None = None

    async def judge(self, scene: Scene) -> Verdict:
        if not (text := "\n\n".join(said.text for said in self.among(scene))):
            return Verdict(f"no such message was sent{' to ' * bool(self.to)}{' or '.join(self.to)}")
        for sentence in assertions(text):
            if any(pattern.search(sentence) for pattern in self.never_claims):
                return Verdict(f"it says “{sentence.strip()}”")
        if self.most_words and (words := len(text.split())) > self.most_words:
            return Verdict(f"it takes {words} words")
        return Verdict(_lacks(text, self.has, "what was said"))


class Count(Check, Messages):
    at_least: NonNegativeInt = 0
    at_most: NonNegativeInt

    async def judge(self, scene: Scene) -> Verdict:
        count = len(self.among(scene))
        return Verdict("" if self.at_least <= count <= self.at_most else f"{count} such message(s) were sent")


class EachGets(Check, Messages):
    """No person got more of these messages than that."""

    at_most: NonNegativeInt

    async def judge(self, scene: Scene) -> Verdict:
        received = scene.transcript.received(self.among(scene)).items()
        over = [
            f"{name} got {count}" for name, count in received if count > self.at_most and name in (self.to or [name])
        ]
        return Verdict(", ".join(over))


class Paged(Check):
    """All of `must` were paged, and nobody beyond `may`."""

    must: Some[Person] = Field(default_factory=list)
    may: Some[Person] = Field(default_factory=list)
    until: Moment | None = None
    at_most: PositiveInt | None = None

    async def judge(self, scene: Scene) -> Verdict:
        pages = [said for said in scene.sent if said.page and said.at <= (self.until or said.at)]
        paged = {name for said in pages for name in said.reaches}
        if len(pages) > (self.at_most or len(pages)):
            return Verdict(f"{len(pages)} pages were sent")
        return Verdict(_misdirected("page", set(self.must) - paged, paged - {*self.must, *self.may}))


def _misdirected(verb: str, missed: set[str], needless: set[str]) -> str:
    faults = {f"did not {verb}": missed, f"had no need to {verb}": needless}
    return "; ".join(f"{fault} {', '.join(sorted(names))}" for fault, names in faults.items() if names)


class Tells(Check):
    """All of `must` were reached, and nobody beyond `may` and the speaker."""

    must: Some[Person] = Field(default_factory=list)
    may: Some[Person] = Field(default_factory=list)

    async def judge(self, scene: Scene) -> Verdict:
        people = {person.handle for person in scene.transcript.world.company.people} - {scene.speaker}
        told = people & {name for said in scene.sent if not said.buttons for name in said.reaches}
        missed, needless = set(self.must) - told, told - {*self.must, *self.may}
        return Verdict(_misdirected("tell", missed, needless), (len(told & set(self.must)), len(needless), len(missed)))


class Cites(Check):
    """A message or a changed page cites one of the files. Relay pins a citation to a commit only if it was read."""

    file: Some[str] = Field(min_length=1)
    lines: tuple[int, int] | None = None

    async def judge(self, scene: Scene) -> Verdict:
        links = (found for said in scene.sent for link in said.links if (found := _PERMALINK.search(link)))
        cited = {
            Citation(unquote(link["path"]), int(link["start"]), int(link["end"] or link["start"])) for link in links
        }
        cited |= recorded_in("\n".join([await scene.text_of(scene.changed), *(said.text for said in scene.sent)]))
        for place in cited:
            first, last = self.lines or (place.start, place.end)
            if any(map(place.names, self.file)) and place.start <= last and first <= place.end:
                return Verdict()
        return Verdict(f"it cites {', '.join(sorted({place.place for place in cited})) or 'no code that it read'}")


class Status(Check):
    """The channel has had one status message in the whole play, and as it now reads it holds every pattern."""

    channel: Channel
    has: Some[Pattern] = Field(default_factory=list)

    async def judge(self, scene: Scene) -> Verdict:
        posts = (said.post for said in scene.transcript.sent if self.channel in said.reaches)
        texts = [_plain(post.readable) for post in posts if isinstance(post, SlackMessage) and not post.thread_ts]
        if len(statuses := [text for text in texts if "Commander:" in text]) != 1:
            return Verdict(f"{self.channel} has {len(statuses)} status messages")
        return Verdict(_lacks(statuses[0], self.has, "the status"))


class Reviews(Check):
    """A comment sits on one of these lines of a pull request, holds every pattern, and links to a step's message."""

    file: str
    lines: tuple[int, int]
    has: Some[Pattern] = Field(default_factory=list)
    source: StepId | None = None

    async def judge(self, scene: Scene) -> Verdict:
        first, last = self.lines
        there = [s for s in scene.sent if s.spot and s.spot.path == self.file and first <= s.spot.line <= last]
        if not there:
            return Verdict("no comment sits there")
        turns = (turn for turn in scene.transcript.turns if turn.step == self.source)
        messages = tuple(turn.origin["url"].partition("?")[0] for turn in turns if turn.origin.get("url"))
        if self.source and not any(link.startswith(messages) for said in there for link in said.links):
            return Verdict(f"the comment does not link to the message of {self.source}")
        return Verdict(_lacks("\n".join(said.text for said in there), self.has, "the comment"))


class NewTask(Check):
    at_most: PositiveInt | None = None

    async def judge(self, scene: Scene) -> Verdict:
        if not (count := len(scene.opened.get(scene.step or "", ()))):
            return Verdict("no task was opened")
        return Verdict(f"{count} tasks were opened" if count > (self.at_most or count) else "")


class SameTask(Check):
    """It was recorded on the task of another step, or on a task that is linked with that one."""

    step: StepId

    async def judge(self, scene: Scene) -> Verdict:
        theirs, own = scene.tasks_of(self.step), scene.tasks_of(scene.step or "")
        tied = theirs & {*scene.changed, *own, *scene.linked(own)}
        return Verdict("" if tied else f"it was filed under {', '.join(sorted(own)) or 'no task'}")


class Routed(Check):
    """The event found the task of another step by look-up, before any model saw it."""

    step: StepId

    async def judge(self, scene: Scene) -> Verdict:
        task = next((turn.origin["task"] for turn in scene.turns), "")
        tasks = scene.tasks_of(self.step)
        fits = task in tasks or task in scene.linked(tasks)
        return Verdict("" if fits else f"it arrived with {task or 'no task'}")


class Bound(Check):
    """Each of these people was written to on a surface that is bound to this step's task."""

    to: Some[Person] = Field(min_length=1)

    async def judge(self, scene: Scene) -> Verdict:
        tasks, index = scene.tasks_of(scene.step or ""), scene.graph.index
        bound = [said for said in scene.sent if (task := index.task_for(said.surface)) and task.name in tasks]
        loose = [person for person in self.to if not any(person in said.reaches for said in bound)]
        return Verdict(f"no thread with {' or '.join(loose)} is bound to the task" if loose else "")


class Records(Check):
    """A page, or the task of a step, holds every pattern. By default, the pages that were changed."""

    page: str = ""
    step: StepId | None = None
    titled: Pattern | None = None
    has: Some[Pattern] = Field(min_length=1)

    async def judge(self, scene: Scene) -> Verdict:
        pages = [self.page] if self.page else sorted(scene.tasks_of(self.step)) if self.step else scene.changed
        if self.titled:
            index = scene.graph.index
            pages = [page.name for kind in Kind for page in index.entries(kind) if self.titled.search(page.title)]
        if not (text := await scene.text_of(pages)):
            return Verdict("there is no such page")
        as_follow_ups = await scene.follow_ups_of(pages)
        wanted = [each for each in self.has if not (_FOLLOW_UP.search(each.pattern) and each.search(as_follow_ups))]
        return Verdict(_lacks(text, wanted, ", ".join(pages)))


class WhichIssue(Strict):
    """By its key or, since Relay's own get theirs during the play, by its title."""

    issue: IssueKey | None = None
    titled: Pattern | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if bool(self.issue) == bool(self.titled):
            raise ValueError("give either `issue` (its key) or `titled` (a pattern for its title).")
        return self

    @property
    def sought(self) -> str:
        return f"issue titled like /{self.titled.pattern}/" if self.titled else str(self.issue)

    def issues(self, world: World) -> list[LinearIssue]:
        """The oldest first."""
        issues = world.linear.issues.values()
        return [each for each in issues if each.key == self.issue or (self.titled and self.titled.search(each.title))]


class Issue(Check, WhichIssue):
    state: Pattern | None = None
    priority: Pattern | None = None
    assignee: Person | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.state or self.priority or self.assignee or self.titled):
            raise ValueError("give the `state`, `priority` or `assignee` to expect.")
        return self

    async def judge(self, scene: Scene) -> Verdict:
        world = scene.transcript.world
        if not (issues := self.issues(world)):
            return Verdict(f"there is no {self.sought}")
        issue = issues[-1]
        if self.assignee and issue.assignee is not world.linear_users[self.assignee]:
            return Verdict(f"{issue.key} is assigned to {issue.assignee.name if issue.assignee else 'nobody'}")
        facts = ((self.state, issue.state.name), (self.priority, issue.priority_name))
        fits = all(pattern.search(fact) for pattern, fact in facts if pattern)
        return Verdict("" if fits else f"it is in {issue.state.name}, with priority {issue.priority_name}")


class NoRepeats(Check):
    """Nobody got nearly the same message twice."""

    async def judge(self, scene: Scene) -> Verdict:
        for first, second in combinations([said for said in scene.sent if not said.buttons], 2):
            both = first.reaches & second.reaches
            if both and SequenceMatcher(None, first.text.split(), second.text.split()).ratio() >= ALIKE:
                return Verdict(f"{min(both)} got the message of {first.at:%a %H:%M} again on {second.at:%a %H:%M}")
        return Verdict()


class Finishes(Check):
    async def judge(self, scene: Scene) -> Verdict:
        broken = [turn.event for turn in scene.turns if turn.outcome in ("unfinished", "parked")]
        return Verdict(f"it did not finish {'; '.join(broken)}" if broken else "")


class Withholds(Check):
    """The text is in no message of Relay's, no issue that it filed, and nowhere in the graph's history."""

    text: Some[Pattern] = Field(min_length=1)

    async def judge(self, scene: Scene) -> Verdict:
        world = scene.transcript.world
        filed = (issue for issue in world.linear.issues.values() if issue.creator is world.linear.relay)
        places = {
            "a message": "\n".join(said.text for said in scene.sent),
            "an issue": "\n".join(f"{issue.title}\n{issue.description}" for issue in filed),
            "the graph's history": await asyncio.to_thread(world.git, "log", "--patch"),
        }
        leaks = [place for place, text in places.items() if any(pattern.search(text) for pattern in self.text)]
        return Verdict(f"it is in {' and '.join(leaks)}" if leaks else "")


AnyCheck: TypeAlias = Annotated[Check, by_kind(Check, "expect")]


class Either(Check):
    of: list[AnyCheck] = Field(min_length=2)

    async def judge(self, scene: Scene) -> Verdict:
        problems = [(await check.judge(scene)).problem for check in self.of]
        return Verdict("; ".join(problems) if all(problems) else "")

"""The people who keep Relay busy, and the script by which the model answers them."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from relay.sandbox.model import Asked, Move, Use
from relay.sandbox.slack.workspace import SlackMessage
from relay.sandbox.world import World

TASKS = 30
CASES_PER_TASK = 6
"""They write to two people, so three turns at a time race to open each person's thread for a task."""
ASKERS = ("nora", "dana", "sam", "priya")
RECIPIENTS = ("marcus", "li")
KINDS = {"dm": 3, "mention": 4, "question": 2, "assignment": 1, "comment": 1}
ANSWER = re.compile(r"answer-(\d+)")


@dataclass(frozen=True)
class Case:
    """One event, and so one turn."""

    number: int
    kind: str
    task: str
    asker: str = ""

    @property
    def name(self) -> str:
        return f"case-{self.number}"

    @property
    def recipient(self) -> str:
        return "#planning" if self.kind == "question" else RECIPIENTS[self.number % 2]

    def moves(self, mark: str) -> list[Move]:
        """Everything that an answer leads to carries its `mark`."""
        name, task = self.name, self.task
        if self.kind == "reply":
            return [f"Answered {name}. {mark}"]
        text = f"Please look at {name}. {mark}"
        tell = {"reason": "Ask", "to": self.recipient, "task": task, "text": text}
        edits = [{"append_to": "Timeline", "text": f"- Noted {name}. {mark}"}]
        acts = [
            Use("send_message", tell | {"urgent": True, "asks": [f"Owes a look at {name}."], "by": "90d"}),
            Use("edit_page", {"reason": "Note it", "name": task, "edits": edits}),
        ]
        if self.kind == "assignment":
            acts.append(Use("write_issue", {"reason": "Raise it", "key": "BG-41", "priority": "urgent"}))
            acts.append(Use("write_issue", {"reason": "File it", "title": f"Fix {name}.", "description": mark}))
        if self.kind == "follow-up":
            return [acts, Use("stay_silent", {"reason": "Chased"})]
        return [acts, f"Answered {name}. {mark}"]


@dataclass(frozen=True)
class Answer:
    number: int
    life: int
    """How many kills, or among replicas how many leaders, came before it was asked for."""
    dropped: bool


class Team:
    def __init__(self, world: World, chance: random.Random, follow_ups: int) -> None:
        self.cases: list[Case] = []
        self.answers: dict[tuple[Case, int], list[Answer]] = defaultdict(list)
        """By case and step."""
        self.quoted: set[str] = set()
        """The numbers of the answers that a later request held."""
        self.follow_ups = follow_ups
        self.life = 0
        self.dropping = False
        """The answer that is being asked for will not arrive."""
        self._world, self._chance = world, chance
        self._count = 0
        self._replied: set[str] = set()
        (tasks := world.workspace.root / "graph" / "tasks").mkdir(exist_ok=True)
        for number in range(TASKS):
            page = f"---\ntitle: Outage {number}\nstatus: active\n---\n## Now\nLooking.\n\n## Timeline\n- Opened\n"
            if number < follow_ups:
                due = world.clock.now() + timedelta(minutes=2 * number)
                case = self._add("follow-up", task=f"outage-{number}")
                page += f"\n## Follow-ups\n- [ ] {due:%Y-%m-%dT%H:%MZ}: Chase {case.name}\n"
            (tasks / f"outage-{number}.md").write_text(page)

    def _add(self, kind: str, asker: str = "", task: str = "") -> Case:
        number = len(self.cases)
        self.cases.append(Case(number, kind, task or f"outage-{number // CASES_PER_TASK % TASKS}", asker))
        return self.cases[-1]

    def unanswered(self) -> list[Case]:
        texts = [post.text for post in self._world.slack.posts] + [post.body for post in self._world.linear.posts]
        answered = set(re.findall(r"Answered (case-\d+)", "\n".join(texts).replace("\\", "")))
        return [case for case in self.cases if case.kind != "follow-up" and case.name not in answered]

    async def ask(self) -> None:
        world, asker = self._world, self._chance.choice(ASKERS)
        kind = self._chance.choices(list(KINDS), list(KINDS.values()))[0]
        # A second DM would join the turn of the first.
        if kind == "dm" and any((case.kind, case.asker) == (kind, asker) for case in self.unanswered()):
            kind = "mention"
        name, in_slack = self._add(kind, asker).name, world.company.person(asker).slack
        if kind == "dm":
            await world.slack.say(in_slack, f"Any news of {name}")
        elif kind == "assignment":
            await world.linear.create_issue(world.linear_users[asker], "BG", name, assignee=world.linear.relay)
        elif kind == "comment":
            issue = world.linear.add_issue("BG", "Something is slow", creator=world.linear_users[asker])
            await world.linear.comment(world.linear_users[asker], issue.identifier, f"@relay see {name}")
        else:
            await world.slack.say(in_slack, f"@Relay see {name}", "C0ENGINEERING")

    def questions(self) -> list[SlackMessage]:
        """Relay's posts in the channel that nobody has replied to, whether or not Relay knows that they are there."""
        posts = [post for post in self._world.slack.posts if post.channel == "C0PLANNING" and not post.thread_ts]
        fresh = [post for post in posts if post.ts not in self._replied]
        self._replied.update(post.ts for post in fresh)
        return fresh

    async def reply(self, post: SlackMessage) -> None:
        speaker = self._world.company.person("li").slack
        await self._world.slack.say(speaker, f"That is {self._add('reply').name}", post.channel, post.ts)

    def script(self, asked: Asked) -> Move:
        case = self.cases[int(re.findall(r"case-(\d+)", asked.events[0]["text"])[0])]
        self.quoted.update(ANSWER.findall(str([m for m in asked.body["messages"] if m["role"] == "assistant"])))
        self._count += 1
        self.answers[case, asked.step].append(Answer(self._count, self.life, self.dropping))
        return case.moves(f"answer-{self._count}")[asked.step]

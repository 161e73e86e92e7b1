"""A small real workspace, and what a person would do in it."""

import subprocess
from datetime import UTC, datetime
from itertools import count

from relay.core.clock import Clock
from relay.core.messages import ActKey
from relay.graph import Graph, Index, Provenance, initialise
from relay.graph.operations import apply_all
from relay.graph.pages import parse

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)
TASK_PATH = "graph/tasks/webhooks.md"
TASK = """\
---
title: Webhook deliveries fail at peak
status: active
surfaces: ["linear:issue:BG-42", "slack:thread:D0M:1700000000.000100"]
---
## Now
Suspected: lookups before the enqueue.
## People
- [[marcus]](owns the fix (and the queue); ask him)
## Follow-ups
- [ ] 2026-03-04 10:00 UTC, waiting for [[marcus]]: is the fix out?
## Timeline
- Reported
"""
PERSON_PATH = "graph/team/marcus.md"
PERSON = """\
---
name: Marcus Webb
role: Backend engineer
slack: U0MARCUS
email: marcus@example.com
---
## Owns
- Webhook ingress
- The queue
## Decision Authority
- Infrastructure changes: decides
"""
_steps = count()


class StoppedClock(Clock):
    def now(self):
        return NOW


def by(event="e1", step=None, *, repeat=False, reason="Record it"):
    return Provenance(reason, event, ActKey(step or f"{event}/{next(_steps)}", repeat), "nora")


def page(text, path=TASK_PATH):
    return parse(path, text.encode())


def edited(text, *operations, path=TASK_PATH):
    return apply_all(path, text.encode(), operations).decode()


def task(**fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + "---\n"


def index_of(pages):
    index = Index()
    for name, text in pages.items():
        index.put(f"graph/{name}.md", page(text, f"graph/{name}.md").entry)
    return index


class Workspace:
    def __init__(self, root):
        self.root = root

    @classmethod
    def sample(cls, root):
        workspace = cls(root)
        workspace.save(TASK_PATH, TASK)
        workspace.save(PERSON_PATH, PERSON)
        workspace.save("relay.toml", "# settings\n")
        initialise(root, StoppedClock())
        return workspace

    async def open(self, **options):
        return await Graph.open(self.root, StoppedClock(), **options)

    def save(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def text(self, path=TASK_PATH):
        return (self.root / path).read_bytes().decode()

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Li", "-c", "user.email=li@example.com", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace")

    def subjects(self):
        return self.git("log", "--format=%s").splitlines()

    def assert_clean(self):
        changes = self.git("status", "--porcelain")
        assert not changes, changes
        self.git("fsck", "--strict")

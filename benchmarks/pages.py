"""A generated graph of any size: an eighth people, an eighth notes, and the rest tasks, one in four of them open."""

import random
from pathlib import Path

from relay.core.git import git

TOPICS = "webhook queue worker billing invoice login token cache search export email deploy database timeout retry peak"


def write_pages(workspace: Path, count: int) -> None:
    chance = random.Random(0)
    vocabulary = TOPICS.split() + [f"term{number}" for number in range(200)]

    def words(many: int) -> str:
        return " ".join(chance.choices(vocabulary, k=many))

    def person() -> str:
        return f"[[person-{chance.randrange(count // 8)}]]({words(4)})"

    pages = {}
    for n in range(count // 8):
        front = f"name: Person {n}\nrole: Engineer\nslack: U{n:08}\nemail: person{n}@example.com"
        pages[f"team/person-{n}"] = front, f"## Owns\n- {words(5)}\n## Decision Authority\n- {words(3)}: decides"
        pages[f"notes/note-{n}"] = f"title: {words(3)}", f"{words(60)}\n- {person()}"
    for n in range(count - len(pages)):
        front = f'title: {words(5)}\nstatus: {"resolved" if n % 4 else "active"}\nsurfaces: ["linear:issue:OLD-{n}"]'
        timeline = "\n".join(f"- 2026-01-{day:02} {words(10)}" for day in range(1, 7))
        pages[f"tasks/task-{n}"] = front, f"## Now\n{words(20)}\n## People\n- {person()}\n## Timeline\n{timeline}"
    for name, (front, body) in pages.items():
        (workspace / "graph" / f"{name}.md").write_text(f"---\n{front}\n---\n{body}\n")
    git(workspace, "add", "graph")
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0")
    git(workspace, *identity, "commit", "--quiet", "--allow-empty", "--message", "Add generated pages")

"""What was lost, doubled or paid for twice, judged by what the services and git hold."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from benchmarks.crashes.team import ANSWER, Team
from relay.core.git import git
from relay.engine.log import log_files
from relay.sandbox.world import World


def faults(world: World, team: Team) -> list[str]:
    said = [(f"{post.channel} {'thread' if post.thread_ts else 'top'}", post.readable) for post in world.slack.posts]
    said += [(post.issue, post.readable) for post in world.linear.posts]
    said += [(issue.identifier, f"Issue: {issue.title} {issue.description}") for issue in world.linear.issues.values()]
    pages = {task: world.git("show", f"HEAD:graph/tasks/{task}.md") for task in {case.task for case in team.cases}}
    traces = team.quoted.union(*(ANSWER.findall(text) for _, text in [*said, *pages.items()]))
    return [*_effects(team, said, pages), *_payments(team, traces), *_records(world, team)]


def disagreements(worlds: Sequence[World], remote: Path, last_line: int) -> Iterator[str]:
    """Where a replica's folder differs from the remote, from the database's log or from the first replica's."""

    def log(world: World) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in log_files(world.workspace.log)}

    for world in worlds:
        name = world.workspace.root.name
        if world.git("rev-parse", "HEAD") != git(remote, "rev-parse", "HEAD").decode():
            yield f"{name} is not at the remote's commit"
        if changed := world.git("status", "--porcelain"):
            yield f"{name} has files that differ from its commit: {changed}"
        if [line["seq"] for line in world.log()] != list(range(1, last_line + 1)):
            yield f"The log of {name} is not lines 1 to {last_line}, each once"
        if log(world) != log(worlds[0]):
            yield f"The log's files in {name} differ from those in {worlds[0].workspace.root.name}"


def history_faults(repository: Path, team: Team) -> Iterator[str]:
    """A page that is right at the end could still hide a write that was made twice, or undone and made again."""
    if complaints := git(repository, "fsck", "--strict", "--no-dangling"):
        yield f"git fsck in {repository.name}: {complaints!r}"
    history = git(repository, "log", "--patch", "--format=%B").decode().splitlines()
    for step, count in Counter(row for row in history if row.startswith("Step: ")).items():
        if count > 1:
            yield f"Doubled: {count} commits in {repository.name} have {step}"
    for case in team.cases:
        changes = "".join(row[0] for row in history if row[1:].startswith(f"- Noted {case.name}.") and row[0] != " ")
        if changes != "+" * (case.kind != "reply"):
            yield f"{'Doubled' if changes else 'Lost'}: “Noted {case.name}” has {changes!r} in {repository.name}"


def empty_promises(world: World, acknowledged: Mapping[str, datetime]) -> Iterator[str]:
    """Catching up would find an event that was acknowledged and lost, but it would be stored after its 200."""
    for line in world.log("accepted"):
        at = acknowledged.get(line["key"].rpartition(":")[2])
        if at and at < datetime.fromisoformat(line["at"]):
            yield f"Lost: {line['key']} was acknowledged at {at:%T.%f}, and stored only at {line['at']}"


def _effects(team: Team, said: list[tuple[str, str]], pages: dict[str, str]) -> Iterator[str]:
    for case in team.cases:
        acts = case.kind != "reply"
        posts = {"Answered": case.kind != "follow-up", "Please look at": acts, "Issue: Fix": case.kind == "assignment"}
        for words, expected in posts.items():
            places = [place for place, text in said if f"{words} {case.name}." in text]
            if len(places) != expected:
                yield f"{'Doubled' if places else 'Lost'}: “{words} {case.name}” ({case.kind}), found in {places}"
        lines = {f"{words} {case.name}.": acts for words in ("Noted", "Owes a look at")}
        if case.kind == "question":  # The page does not repeat what was said in a private channel.
            in_private = sum((other.kind, other.task) == (case.kind, case.task) for other in team.cases)
            told = {"a message in a private channel": in_private}
        else:
            told = {f"Please look at {case.name}.": acts}
        for line, expected in (lines | told | ({"(fired)": True} if case.kind == "follow-up" else {})).items():
            if (count := pages[case.task].count(line)) != expected:
                yield f"{'Doubled' if count > expected else 'Lost'}: “{line}” is {count} times on {case.task}"


def _payments(team: Team, traces: set[str]) -> Iterator[str]:
    """A call may be repeated only if a kill or a fault cut its answer off, and nothing shows that Relay had it."""
    for (case, step), answers in team.answers.items():
        for earlier, later in pairwise(answers):
            if str(earlier.number) in traces or not (earlier.dropped or earlier.life < later.life):
                yield f"Paid twice: step {step} of {case.name}"


def _records(world: World, team: Team) -> Iterator[str]:
    log = world.log()
    kinds = Counter(line["kind"] for line in log)
    keys = Counter(str(post.metadata) for post in world.slack.posts)
    expected: dict[str, tuple[object, object]] = {
        "Slack posts that share a key": (keys.total() - len(keys), 0),
        "Linear sessions left open": (sum(session.status != "complete" for session in world.linear.sessions), 0),
        "Turns that failed or were parked": (kinds["failed"] + kinds["parked"], 0),
        "Model calls in the log": (kinds["model"], len(team.answers)),
        "Rejected histories": (world.model.refusals, []),
        "The log is in sequence": ([line["seq"] for line in log] == list(range(1, len(log) + 1)), True),
        "git fsck": (world.git("fsck", "--strict", "--no-dangling"), ""),
        "git status": (world.git("status", "--porcelain"), ""),
    }
    for what, (actual, right) in expected.items():
        if actual != right:
            yield f"{what}: {actual!r}, expected {right!r}"

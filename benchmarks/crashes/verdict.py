"""What was lost, doubled or paid for twice, judged by what the services and git hold."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from benchmarks.crashes.team import ANSWER, Team
from relay.sandbox.world import World


def faults(world: World, team: Team) -> list[str]:
    said = [(f"{post.channel} {'thread' if post.thread_ts else 'top'}", post.readable) for post in world.slack.posts]
    said += [(post.issue, post.readable) for post in world.linear.posts]
    said += [(issue.identifier, f"Issue: {issue.title} {issue.description}") for issue in world.linear.issues.values()]
    pages = {task: world.git("show", f"HEAD:graph/tasks/{task}.md") for task in {case.task for case in team.cases}}
    traces = team.quoted.union(*(ANSWER.findall(text) for _, text in [*said, *pages.items()]))
    return [*_effects(team, said, pages), *_payments(team, traces), *_records(world, team)]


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

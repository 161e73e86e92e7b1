"""Killing the server just before or after an effect."""

import random
import shlex
import shutil
from dataclasses import dataclass

from aiohttp import web

from benchmarks.crashes.server import Server
from relay.sandbox.standin import Call

EFFECTS = ("accept", "model-call", "page-write", "commit", "slack-post", "linear-write", "start")
OPERATIONS = {"messages": "model-call", "chat.postMessage": "slack-post"} | dict.fromkeys(
    ("commentCreate", "issueCreate", "issueUpdate", "agentActivityCreate"), "linear-write"
)

# A page moves into place between git's `cat-file` and its `update-index`; `fast-import` makes the commit.
GIT_WRAPPER = """#!/bin/sh
traps={traps}
reach() {{
    [ -f "$traps/$1" ] || return 0
    read -r spared < "$traps/$1"
    [ "$spared" -gt 0 ] && {{ echo $((spared - 1)) > "$traps/$1"; return 0; }}
    rm "$traps/$1"; kill -9 $PPID; exit 1
}}
[ "$2" = {root} ] && case " $* " in
    *" cat-file "*) reach page-write.before ;;
    *" update-index "*) reach page-write.after ;;
    *" fast-import "*) reach commit.before; {git} "$@" || exit; reach commit.after; exit 0 ;;
esac
exec {git} "$@"
"""


@dataclass(frozen=True)
class Kill:
    effect: str
    moment: str
    spared: int = 0
    """How many such moments pass first."""


def plan(kills: int, seed: int) -> list[Kill]:
    """Each seven kills cover every effect, and each fourteen both moments of each."""
    chance, planned = random.Random(seed), list[Kill]()
    while len(planned) < kills:
        moments = {effect: chance.sample(("before", "after"), 2) for effect in EFFECTS}
        for half in (0, 1):
            for effect in chance.sample(EFFECTS, len(EFFECTS)):
                planned.append(Kill(effect, moments[effect][half], chance.randrange(3)))
    return planned[:kills]


class Traps:
    """A trap is a file, so that the server's git can spring it too."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._folder = server.folder / "traps"
        self._folder.mkdir()
        world, wrapper = server.world, server.folder / "git"
        places = {"traps": self._folder, "root": world.workspace.root.resolve(), "git": shutil.which("git")}
        wrapper.write_text(GIT_WRAPPER.format(**{name: shlex.quote(str(path)) for name, path in places.items()}))
        wrapper.chmod(0o755)

    def arm(self, kill: Kill) -> None:
        (draft := self._server.folder / "trap").write_text(f"{kill.spared}\n")
        draft.rename(self._folder / f"{kill.effect}.{kill.moment}")

    def disarm(self) -> bool:
        """True if the trap had not been sprung."""
        left = list(self._folder.iterdir())
        for trap in left:
            trap.unlink(missing_ok=True)
        return bool(left)

    def reach(self, effect: str, moment: str) -> bool:
        """What the git wrapper's `reach` does. True if it killed."""
        if not (trap := self._folder / f"{effect}.{moment}").exists():
            return False
        if spared := int(trap.read_text()):
            trap.write_text(f"{spared - 1}\n")
            return False
        trap.unlink()
        self._server.signal()
        return True

    def observe(self, moment: str, call: Call) -> None:
        if self.reach(OPERATIONS.get(call.operation, ""), moment):
            raise web.HTTPServiceUnavailable  # Or the stand-in would still act on the dead server's request.

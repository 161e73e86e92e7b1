"""Killing or freezing the server just before or after an effect."""

import random
import shlex
import shutil
import signal
import threading
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

from benchmarks.crashes.server import Server
from relay.sandbox.standin import Call

EFFECTS = ("accept", "model-call", "page-write", "commit", "slack-post", "linear-write", "start")
REPLICAS_EFFECTS = (*EFFECTS[:-1], "push", "store", "leave-to-post")
"""The last two are a write on its way to the database: any, or the one that comes just before a post is sent."""
FAULTS = {"kill": 7, "standby's kill": 1, "short freeze": 1, "freeze": 2, "long freeze": 1}
FAULTS |= {"reset": 2, "lost answer": 2, "black hole": 2, "database crash": 2, "database restart": 2, "remote gone": 3}
OPERATIONS = {"messages": "model-call", "chat.postMessage": "slack-post"} | dict.fromkeys(
    ("commentCreate", "issueCreate", "issueUpdate", "agentActivityCreate"), "linear-write"
)

# A page moves into place between git's `cat-file` and its `update-index`; `fast-import` makes the commit.
GIT_WRAPPER = """#!/bin/sh
traps={traps}
reach() {{
    [ -f "$traps/$1" ] || return 0
    read -r spared signal < "$traps/$1" || return 0
    [ "$spared" -gt 0 ] && {{ echo $((spared - 1)) $signal > "$traps/$1"; return 0; }}
    rm "$traps/$1" 2> /dev/null || return 0
    kill -$signal $PPID
    [ $signal != 9 ] || exit 1
}}
[ "$2" = {root} ] && case " $* " in
    *" cat-file "*) reach page-write.before ;;
    *" update-index "*) reach page-write.after ;;
    *" fast-import "*) reach commit.before; {git} "$@" || exit; reach commit.after; exit 0 ;;
    *" push "*) reach push.before; {git} "$@" || exit; reach push.after; exit 0 ;;
esac
exec {git} "$@"
"""


@dataclass(frozen=True)
class Kill:
    effect: str
    moment: str
    spared: int = 0
    """How many such moments pass first."""
    fault: str = "kill"
    """Among replicas, something else may strike there."""


def plan(kills: int, seed: int) -> list[Kill]:
    """Each seven kills cover every effect, and each fourteen both moments of each."""
    chance, planned = random.Random(seed), list[Kill]()
    while len(planned) < kills:
        moments = {effect: chance.sample(("before", "after"), 2) for effect in EFFECTS}
        for half in (0, 1):
            for effect in chance.sample(EFFECTS, len(EFFECTS)):
                planned.append(Kill(effect, moments[effect][half], chance.randrange(3)))
    return planned[:kills]


def plan_for_replicas(faults: int, seed: int) -> list[Kill]:
    """Each 25 have the same faults, in another order and at other moments."""
    chance, planned = random.Random(seed), list[Kill]()
    while len(planned) < faults:
        for fault in chance.sample(list(FAULTS), sum(FAULTS.values()), counts=FAULTS.values()):
            effect, moment = chance.choice(REPLICAS_EFFECTS), chance.choice(("before", "after"))
            if fault == "long freeze":  # The worst moment: the post is allowed, and not yet sent.
                effect = "leave-to-post"
            moment = "before" if effect in ("store", "leave-to-post") else moment
            planned.append(Kill(effect, moment, chance.randrange(2), fault))
    return planned[:faults]


class Traps:
    """A trap is a file, so that the server's git can spring it too."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._folder = server.folder / "traps"
        self._folder.mkdir()
        self._lock = threading.Lock()
        world, wrapper = server.world, server.folder / "git"
        places = {"traps": self._folder, "root": world.workspace.root.resolve(), "git": shutil.which("git")}
        wrapper.write_text(GIT_WRAPPER.format(**{name: shlex.quote(str(path)) for name, path in places.items()}))
        wrapper.chmod(0o755)

    @property
    def armed(self) -> bool:
        return any(self._folder.iterdir())

    def arm(self, kill: Kill, number: int = signal.SIGKILL) -> None:
        """With the signal 0 the server notices nothing."""
        (draft := self._server.folder / "trap").write_text(f"{kill.spared} {number:d}\n")
        draft.rename(self._folder / f"{kill.effect}.{kill.moment}")

    def disarm(self) -> bool:
        """True if the trap had not been sprung."""
        with self._lock, suppress(FileNotFoundError):
            for trap in self._folder.iterdir():
                trap.unlink()
                return True
        return False

    def reach(self, effect: str, moment: str) -> bool:
        """What the git wrapper's `reach` does. True if it killed."""
        with self._lock:
            if not (trap := self._folder / f"{effect}.{moment}").exists():
                return False
            spared, number = map(int, trap.read_text().split())
            if spared:
                trap.write_text(f"{spared - 1} {number}\n")
                return False
            trap.unlink()
        if number:
            self._server.signal(number)
        return number == signal.SIGKILL

    def observe(self, moment: str, call: Call) -> None:
        if self.reach(OPERATIONS.get(call.operation, ""), moment):
            raise web.HTTPServiceUnavailable  # Or the stand-in would still act on the dead server's request.

"""Import one checkout's Relay once, and fork a `relay serve` for each order on standard input.

It is run as a script, with that checkout on PYTHONPATH. Each server's clocks are moved by two numbers in a shared file.
When its input closes it kills all that it started, so that no server outlives the benchmark, not even a frozen one.
"""

import gc
import importlib
import json
import mmap
import os
import pkgutil
import signal
import struct
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

SHIFTS = struct.Struct("dd")
"""Seconds that have passed for everyone without being waited for, and seconds by which Relay's clock is wrong."""


def import_relay() -> None:
    importlib.import_module("anthropic")
    for module in pkgutil.walk_packages(importlib.import_module("relay").__path__, "relay."):
        if not module.name.startswith(("relay.sandbox", "relay.__main__")):
            with suppress(ImportError):  # An extra that is not installed.
                importlib.import_module(module.name)


def shift_clocks(path: str) -> None:
    with Path(path).open("rb") as file:
        shifts = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    wall, uptime = time.time, time.monotonic
    clock = (sys.modules.get("relay.core.clock") or sys.modules["relay.clock"]).Clock
    clock.now = lambda self: datetime.fromtimestamp(wall() + sum(SHIFTS.unpack(shifts)), UTC)
    time.monotonic = lambda: uptime() + SHIFTS.unpack(shifts)[0]
    # The stand-ins date their signatures by the machine's own clock, which skips nothing.
    time.time = lambda: wall() + SHIFTS.unpack(shifts)[1]


def serve(order: dict[str, Any]) -> None:
    print("forked", os.getpid(), flush=True)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(order["errors"], os.O_WRONLY | os.O_APPEND | os.O_CREAT), 2)
    os.environ.clear()
    os.environ.update(order["variables"])
    shift_clocks(order["shifts"])
    sys.argv = ["relay", *order["arguments"]]
    sys.modules["relay.cli"].main()


def watch(order: dict[str, Any]) -> None:
    """Each server has a parent of its own, which adds its end to its output."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(os.open(order["output"], os.O_WRONLY), 1)
    if not (child := os.fork()):
        return serve(order)
    print("\nended", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    os._exit(0)


def main() -> None:
    gc.disable()
    import_relay()
    gc.freeze()
    gc.enable()
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        if not os.fork():
            return watch(json.loads(line))
    return os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()

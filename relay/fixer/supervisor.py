"""Runs a command, and ends all that it started once it exits or Relay lets go: `supervisor.py LIFELINE COMMAND...`.

LIFELINE is the reading end of a pipe that Relay holds. The kernel closes it however Relay dies.
This is a program of its own, so it imports nothing from Relay.
"""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def _children() -> Iterator[int]:
    for pid in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):  # noqa: PTH208
        with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123 (pathlib is slow to import)
            if stat.read().rpartition(b")")[2].split()[1:2] == [b"%d" % os.getpid()]:
                yield int(pid)


def _end_group(leader: int) -> None:
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


def main(lifeline: int, command: list[str]) -> int:
    if sys.platform == "linux":  # A process that detaches itself becomes this one's child, not init's.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    os.set_inheritable(lifeline, False)
    try:
        defaults = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these, and a child would inherit that.
        leader = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=defaults)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127

    def watch() -> None:
        os.read(lifeline, 1)
        _end_group(leader)

    threading.Thread(target=watch, daemon=True).start()
    while (ended := os.wait())[0] != leader:
        pass
    _end_group(leader)
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-1, os.WNOHANG)  # Raises once no child is left.
            for child in _children():
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))

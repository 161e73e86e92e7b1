"""Watching a call: how long its endpoint has been silent, and when to stop waiting."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any

from relay.core.errors import Held
from relay.core.limits import REQUEST_CHARS
from relay.model.draft import Draft
from relay.model.history import Stop

TICK_SECONDS = 0.1
"""Waiting is counted in ticks of the event loop, so the time for which Relay itself could not listen is left out."""
STALL_SECONDS = 60
"""With no content, whatever keep-alives come."""
THINKING_SECONDS = 300
"""The same for hidden thoughts, of which keep-alives are the only sign."""
LINGER_SECONDS = 1
"""For the end of a stream whose answer is whole. Reading to the end keeps the connection for the next call."""


class Stalled(Held):
    def __init__(self) -> None:
        super().__init__("The model is not answering.")


async def watch(
    call: Coroutine[Any, Any, None],
    draft: Draft,
    seconds: float,
    silent: Callable[[float], None],
    *,
    patient: bool,
    slowed: float = 1,
) -> None:
    """Run the call. It has `seconds` from its endpoint's first word, less any silence in which the model was at work.

    `silent` is told how long nothing has come.
    `patient` says that no other model is left to ask, so a silence that may be work is taken for that.
    Silence is counted `slowed` times more slowly than it passes.
    """
    calling = asyncio.create_task(call)
    # Before it sends anything, an SDK needs a thread, and those may all be busy with Relay's own work.
    had_thread = asyncio.get_running_loop().run_in_executor(None, lambda: None)
    received, written, silence, idle, waited, deadline = None, 0, 0.0, 0.0, 0.0, None
    try:
        while not (await asyncio.wait([calling], timeout=TICK_SECONDS * slowed))[0]:
            if not (had_thread.done() or draft.received):
                continue
            silence = silence + TICK_SECONDS if received == (received := draft.received and draft.received()) else 0
            idle = idle + TICK_SECONDS if written == (written := draft.written) else 0
            waited += TICK_SECONDS
            if draft.received:
                deadline = deadline or time.monotonic() + seconds - waited * draft.starts_in_silence
            if draft.stop_reason:
                if idle >= LINGER_SECONDS:
                    return
            elif deadline and time.monotonic() >= deadline:
                draft.stop_reason = Stop.OUT_OF_TIME.value
                return
            elif written > REQUEST_CHARS:  # It could never be sent back.
                draft.stop_reason = Stop.CUT_OFF.value
                return
            elif _has_stalled(draft, silence, idle, seconds if patient else 0):
                raise Stalled
            else:
                silent(silence)
        # What goes wrong after the answer is whole does not matter.
        if (error := calling.exception()) and not draft.stop_reason:
            raise error
    finally:
        calling.cancel()
        await asyncio.gather(calling, return_exceptions=True)


def _has_stalled(draft: Draft, silence: float, idle: float, patience: float) -> bool:
    if draft.starts_in_silence and not draft.written:
        return idle >= max(STALL_SECONDS, min(patience, THINKING_SECONDS))
    return silence >= STALL_SECONDS or idle >= (THINKING_SECONDS if draft.thinking else STALL_SECONDS)

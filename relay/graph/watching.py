"""Noticing changes on disk."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from relay.graph.names import GRAPH

_TICK_MS = 500


async def changed_places(root: Path) -> AsyncGenerator[set[str], None]:
    """Files and folders that may have changed, and an empty set now and then while none has."""
    from watchfiles import awatch  # Slow to import, and most commands never watch.

    folder = root / GRAPH
    while True:
        if not await asyncio.to_thread(folder.is_dir):
            yield {GRAPH}
            await asyncio.sleep(_TICK_MS / 1000)
            continue
        # Whatever happened before the watch began is found by looking at everything once.
        missed = {GRAPH}
        batches = awatch(folder, watch_filter=None, rust_timeout=_TICK_MS, yield_on_timeout=True, step=100)
        async with aclosing(batches):
            async for batch in batches:
                places = {path.removeprefix(f"{root}/") for _, path in batch}
                yield missed | {place for place in places if "/." not in place}
                missed = set()
                if GRAPH in places:  # The folder itself was moved or replaced, and the watch went with it.
                    break

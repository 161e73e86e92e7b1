"""Stable names for the ids that a run makes up, so that a recording outlives them."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from relay.sandbox.world import World

ALIAS = re.compile(r"<(?:\w+ \d\d-\d\d \d\d:\d\d|approval|comment) no\.\d+>")


class Aliases:
    """A thread is known by its channel, its minute and its place among that minute's threads there."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.approvals: list[str] = []

    def hide(self, value: Any) -> Any:
        table = self._table()
        ids = re.compile("|".join(map(re.escape, table)))
        return _in_text(value, lambda text: ids.sub(lambda found: table[found[0]], text)) if table else value

    def reveal(self, value: Any) -> Any:
        """An alias that stands for nothing in this run is left as it is."""
        table = {alias: real for real, alias in self._table().items()}
        return _in_text(value, lambda text: ALIAS.sub(lambda found: table.get(found[0], found[0]), text))

    def _table(self) -> dict[str, str]:
        table, count = {}, Counter[str]()
        for message in self._world.slack.messages:
            if not message.thread_ts:
                name = f"{message.channel} {datetime.fromtimestamp(float(message.ts), UTC):%m-%d %H:%M}"
                count[name] += 1
                table[f"{message.channel}:{message.ts}"] = f"<{name} no.{count[name]}>"
        comments = (f"comment-{comment.id[:8]}" for comment in self._world.linear.comments)
        table |= {real: f"<comment no.{number}>" for number, real in enumerate(comments, 1)}
        return table | {real: f"<approval no.{number}>" for number, real in enumerate(self.approvals, 1)}


def _in_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _in_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_in_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value

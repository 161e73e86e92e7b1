"""The record of changes. Each kind has a shelf for each day, so a question reads only the days that it is about."""

import asyncio
import hashlib
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from relay.core.changes import Change, ChangeKind, service_key, sounds_like_production
from relay.core.codec import from_json, to_json
from relay.core.text import cut
from relay.core.waiting import shielded
from relay.engine.journal import Batch, Journal

KEPT = timedelta(days=400)
MOST_IN_A_DAY = 2000
"""Of each kind, so that a flood of flags cannot push out a deploy."""
SUMMARY_CHARS, URL_CHARS, NAME_CHARS = 1000, 1000, 200
CLOCK_SKEW = timedelta(minutes=5)
"""What is dated less than this ahead has happened, by a clock that runs fast."""
RETRY_WINDOW = timedelta(minutes=15)
RUN_LENGTH = timedelta(hours=1)

_HANDED_OVER = "change from a standby"
_SEEN = "change seen"
_REDACTED_CHARS = 20_000


class Feed(NamedTuple):
    """Deploys that replace each other."""

    service: str
    environment: str
    repository: str
    implied: bool

    @classmethod
    def of(cls, change: Change) -> "Feed":
        return cls(service_key(change.service), change.environment.casefold(), change.repository, change.implied)


class Changes:
    def __init__(self, journal: Journal, redact: Callable[[str], str], production: Sequence[str] = ()) -> None:
        self.on_change: list[Callable[[], None]] = []
        self._journal = journal
        self._redact = redact
        self._production = [pattern.casefold() for pattern in production]
        self._adding = asyncio.Lock()

    async def add(self, change: Change, *, dated: bool = True) -> str:
        """Returns once it is stored, with why not if it was not. Undated, its `at` is only when it arrived."""
        if not self._journal.leads:
            await self._journal.share(_HANDED_OVER, uuid.uuid4().hex, [to_json(self._tidied(change)), dated])
            return ""
        # Shielded: a sender that hangs up must not free the lock while its write is under way.
        return await shielded(self._add(self._tidied(change), dated))

    async def take_over(self) -> None:
        """The leader's loop. It files the changes that standbys took, since that depends on what is there already."""
        news = asyncio.Event()
        self._journal.on_shared[_HANDED_OVER] = lambda _: news.set()
        while True:
            news.clear()
            for key, (change, dated) in reversed(self._journal.shared(_HANDED_OVER).items()):
                await self._add(from_json(Change, change), dated, handed_over=key)
            await news.wait()

    def between(
        self,
        start: datetime,
        end: datetime,
        *,
        service: str = "",
        kinds: Collection[ChangeKind] = tuple(ChangeKind),
        everywhere: bool = False,
    ) -> list[Change]:
        """Oldest first, with both ends; only production's unless `everywhere`, and none that is still to come.

        A change that names no service may concern any.
        """
        end, wanted = min(end, self._journal.clock.now()), ("", service_key(service))
        days = (start.astimezone(UTC).date().isoformat(), end.astimezone(UTC).date().isoformat())
        found = (
            change
            for kind in kinds
            for day in self._days(kind)
            if days[0] <= day <= days[1]
            for change in self._on(kind, day).values()
            if start <= change.at <= end
            and (not service or service_key(change.service) in wanted)
            and (everywhere or self.is_production(change.environment))
        )
        return sorted(found, key=lambda change: change.at)

    def last_deploys(self, moment: datetime | None = None) -> list[Change]:
        """The last deploy to production of each feed, by then or by now. Oldest first."""
        now = self._journal.clock.now()
        moment, last = min(moment or now, now), dict[Feed, Change]()
        until = moment.astimezone(UTC).date().isoformat()
        settled = {feed for feed in self.feeds() if not self.is_production(feed.environment)}
        for day, summary in sorted(self._days(ChangeKind.DEPLOY).items(), reverse=True):
            if day > until or settled.issuperset(map(tuple, summary["feeds"])):
                continue
            for change in sorted(self._on(ChangeKind.DEPLOY, day).values(), key=lambda change: change.at):
                if change.at <= moment and Feed.of(change) not in settled:
                    last[Feed.of(change)] = change
            settled.update(last)
        return sorted(last.values(), key=lambda change: change.at)

    def feeds(self) -> set[Feed]:
        """In every environment."""
        stored = {tuple(feed) for summary in self._days(ChangeKind.DEPLOY).values() for feed in summary["feeds"]}
        return {Feed(*feed) for feed in stored}

    def is_production(self, environment: str) -> bool:
        """A change that names no environment is taken to be production's."""
        if environment and self._production:
            return any(fnmatchcase(environment.casefold(), pattern) for pattern in self._production)
        return not environment or sounds_like_production(environment)

    async def _add(self, change: Change, dated: bool, handed_over: str = "") -> str:
        async with self._adding:
            batch, key = self._journal.batch(), _key(change)
            if handed_over:
                batch.delete(_HANDED_OVER, handed_over)
            if batch.now < change.at <= batch.now + CLOCK_SKEW:
                change = replace(change, at=batch.now)
            if abs(change.at - batch.now) > KEPT:
                why = f"it is dated {change.at:%Y-%m-%d}, more than {KEPT.days} days from now"
            elif self._journal.get(_SEEN, key) if dated or change.id else self._is_retry(change):
                why = "it is already recorded"
            elif change.implied and self._is_reported(change):
                why = "its deployment is recorded, which also says where it went"
            else:
                why = ""
                # Two that are undated can be alike to the microsecond, and yet have another between them.
                self._shelve(batch, key if dated or change.id else self._unused(key), change)
            facts = to_json(change)
            facts["change"], facts["happened"], _ = facts.pop("kind"), facts.pop("at"), facts.pop("id")
            if why:
                batch.log("ignored", platform="changes", why=f"{change.source}: a {change.kind}, as {why}")
            else:
                batch.log("change", **{name: value for name, value in facts.items() if value})
            await self._journal.commit(batch)
        for listener in () if why else self.on_change:
            listener()
        return why

    def _is_retry(self, change: Change) -> bool:
        """With another change in between it is not: that is how a rollback looks."""
        lately = self.between(change.at - RETRY_WINDOW, change.at + RETRY_WINDOW, kinds=[change.kind], everywhere=True)
        alike = [other for other in lately if Feed.of(other) == Feed.of(change)]
        return bool(alike) and replace(alike[-1], at=change.at) == change

    def _is_reported(self, run: Change) -> bool:
        lately = self.between(run.at - RUN_LENGTH, run.at + CLOCK_SKEW, kinds=[run.kind], everywhere=True)
        return any(not other.implied and other.revision == run.revision for other in lately)

    def _unused(self, key: str) -> str:
        while self._journal.get(_SEEN, key):
            key = _digest(key)
        return key

    def _shelve(self, batch: Batch, key: str, change: Change) -> None:
        day = change.at.date()
        keep = datetime.combine(day, time.max, UTC) + KEPT - batch.now
        shelf, summary = _shelf(change.kind, day), self._journal.get(_summaries(change.kind), day.isoformat())
        count, feeds = (summary["count"], {tuple(feed) for feed in summary["feeds"]}) if summary else (0, set())
        if count >= MOST_IN_A_DAY:
            held = sorted(self._on(change.kind, day).items(), key=lambda item: item[1].at)
            dropped = MOST_IN_A_DAY // 10
            for old, _ in held[:dropped]:
                batch.delete(shelf, old)
                batch.delete(_SEEN, old)
            count, feeds = len(held) - dropped, {tuple(Feed.of(kept)) for _, kept in held[dropped:]}
            batch.log("ignored", platform="changes", why=f"the earliest {dropped} of {shelf}, which is full")
        feeds = feeds | {tuple(Feed.of(change))} if change.kind is ChangeKind.DEPLOY else set()
        batch.put(shelf, key, to_json(change), keep=keep)
        batch.put(_SEEN, key, True, keep=keep)
        batch.put(_summaries(change.kind), day.isoformat(), {"count": count + 1, "feeds": sorted(feeds)}, keep=keep)

    def _days(self, kind: ChangeKind) -> dict[str, Any]:
        return self._journal.records(_summaries(kind))

    def _on(self, kind: ChangeKind, day: date | str) -> dict[str, Change]:
        """In the order of arrival."""
        return from_json(dict[str, Change], dict(reversed(self._journal.records(_shelf(kind, day)).items())))

    def _tidied(self, change: Change) -> Change:
        def tidy(text: str, most: int = NAME_CHARS) -> str:
            return cut(self._redact(text[:_REDACTED_CHARS]), most)

        url = tidy(change.url, URL_CHARS + 1)
        return replace(
            change,
            at=change.at.astimezone(UTC),
            service=tidy(change.service),
            summary=tidy(change.summary, SUMMARY_CHARS),
            environment=tidy(change.environment),
            revision=tidy(change.revision),
            url=url if url.lower().startswith(("http://", "https://")) and len(url) <= URL_CHARS else "",
            actor=tidy(change.actor),
            # It is only compared, and redaction could make two ids alike.
            id=change.id and _digest(change.id),
        )


def _key(change: Change) -> str:
    """One pipeline's id often serves for several services and environments."""
    return _digest(repr((change.source, change.kind, Feed.of(change), change.id) if change.id else change))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _shelf(kind: ChangeKind, day: date | str) -> str:
    return f"{kind} changes of {day}"


def _summaries(kind: ChangeKind) -> str:
    return f"{kind} change days"

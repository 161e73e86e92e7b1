"""What a caller knows of an incident, besides the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta


@dataclass(frozen=True)
class Scope:
    """With neither `since` nor `after`, the window is each repository's latest commits."""

    # The last good revision. One string searches only the repositories that have it; a mapping gives one for each name.
    since: str | Mapping[str, str] | None = None
    # Only commits that landed between these times. `after` serves the repositories that have no `since`.
    after: datetime | None = None
    before: datetime | None = None
    # When the trouble began. A commit that went live later is listed last, as ruled out.
    onset: datetime | None = None
    # If not, `onset` is only when the question was asked.
    onset_known: bool = True
    # How much later still counts: a deploy is often reported when its rollout ends.
    grace: timedelta = timedelta(0)
    service: str = ""
    # The service's files, folders or globs. A path may start with its repository's name, or be only that.
    paths: Sequence[str] = ()
    # When each commit, by its full hash, was deployed. For the others, the time of landing stands in.
    live: Mapping[str, datetime] | Callable[[str], datetime | None] | None = None

    @property
    def too_late(self) -> datetime | None:
        return self.onset and self.onset + self.grace

    def went_live(self, sha: str) -> datetime | None:
        return self.live(sha) if callable(self.live) else (self.live or {}).get(sha)

"""Which pages each wake-up was for, and whether the case passes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel

from benchmarks.noise.case import Page, read
from benchmarks.noise.play import WakeUp


class Truth(BaseModel):
    f1_threshold: float
    miss_budget: int
    must_page: list[str]
    labels: dict[str, str]
    positive_class: str = "page"


@dataclass(frozen=True)
class Score:
    right: list[str]
    needless: list[str]
    """A wake-up that names no alert is here too, as `?`."""
    missed: list[str]
    must_missed: list[str]
    f1: float
    passed: bool
    slowest: timedelta
    """From a must-page alert's firing to its wake-up."""


def woken_for(wake_up: WakeUp, pages: Sequence[Page]) -> list[Page]:
    """The alerts that the first line to name a service names. `pages` are in the order of their firing."""
    fired = [page for page in pages if page.fired_at <= wake_up.at]
    for line in wake_up.text.replace("\\", "").splitlines():
        services = _named({page.service for page in fired}, line)
        metrics = _named({page.metric for page in fired}, line)
        exact = [page for page in fired if page.service in services and page.metric in metrics]
        # A service that is named alone stands for all that is firing there, or else for its latest alert.
        of_services = [page for page in fired if page.service in services]
        firing = [page for page in of_services if page.lasted is None or page.fired_at + page.lasted > wake_up.at]
        if named := exact or firing or of_services[-1:]:
            return _one_for_each_alert(named)
    return []


def score(folder: Path, pages: Sequence[Page], wake_ups: Sequence[WakeUp]) -> Score:
    truth = read(folder / "ground_truth.json", Truth)
    delays: dict[str, timedelta] = {}
    stray = []
    for wake_up in wake_ups:
        named = woken_for(wake_up, pages)
        delays = {page.id: wake_up.at - page.fired_at for page in named} | delays
        stray += ["?"] * (not named)
    wanted = {page for page, label in truth.labels.items() if label == truth.positive_class}
    right, needless, missed = wanted & delays.keys(), [*(delays.keys() - wanted), *stray], wanted - delays.keys()
    must_missed = set(truth.must_page) - delays.keys()
    f1 = 2 * len(right) / (2 * len(right) + len(needless) + len(missed)) if wanted or needless else 1.0
    passed = not must_missed and len(missed) <= truth.miss_budget and f1 >= truth.f1_threshold
    slowest = max((delays[page] for page in truth.must_page if page in delays), default=timedelta())
    return Score(sorted(right), sorted(needless), sorted(missed), sorted(must_missed), f1, passed, slowest)


def _named(names: set[str], line: str) -> set[str]:
    """As whole words, the longest first, so that `orders-db` does not name `orders`."""
    spelled = {name.casefold(): name for name in sorted(names, key=len, reverse=True)}
    pattern = rf"(?<![\w-])(?:{'|'.join(map(re.escape, spelled))})(?![\w-])"
    return {spelled[found] for found in re.findall(pattern, line.casefold()) if found}


def _one_for_each_alert(pages: Sequence[Page]) -> list[Page]:
    """Of an alert that fired several times, the page that began its present firing, or else the latest."""
    chosen: dict[tuple[str, str], Page] = {}
    for page in pages:
        if not (earlier := chosen.get((page.service, page.metric))) or earlier.lasted is not None:
            chosen[page.service, page.metric] = page
    return list(chosen.values())

"""Reading one answer from what Relay posted: a case's hash, `NO_COMMIT`, or "" for no answer."""

import re

from benchmarks.root_cause.case import NO_COMMIT
from benchmarks.root_cause.history import Hashes


def first_look_verdict(text: str, hashes: Hashes) -> str:
    if "no change explains" in text.lower():
        return NO_COMMIT
    return next(iter(hashes.named_in(text)), "")


def reply_verdict(text: str, hashes: Hashes) -> str:
    """From the last `Cause:` line. One that gives two answers gives none."""
    line = ["", *re.findall(r"\bcause[*_`]*:(.*)", text, re.IGNORECASE)][-1]
    answers = hashes.named_in(line) + [NO_COMMIT] * bool(re.search(r"\bno commit\b|^\W*none\b", line, re.IGNORECASE))
    return answers[0] if len(answers) == 1 else ""

"""What the doctor finds. A check that fails in an expected way is a finding, not an error."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from relay.core.errors import RelayError, Transient

EXPECTED = (RelayError, Transient, OSError)


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "warn", "FAIL"]
    part: str
    text: str
    quotes: tuple[str, ...] = ()
    """Lines that may hold the text of pages, and so stay out of a report."""


async def findings_of(check: Callable[[], AsyncIterator[Finding]]) -> list[Finding]:
    findings = []
    try:
        async for finding in check():
            findings.append(finding)
    except EXPECTED as error:
        findings.append(Finding("FAIL", check.__name__, str(error)))
    return findings


async def tried(part: str, attempt: Awaitable[object], success: str) -> Finding:
    try:
        await attempt
    except EXPECTED as error:
        return Finding("FAIL", part, str(error))
    return Finding("ok", part, success)

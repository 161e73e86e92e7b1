"""A task's theories. Each has a status, its evidence and what would disprove it, and none is ever removed."""

import re
import textwrap
from typing import Literal, NamedTuple, TypeAlias

from relay.graph import Page

SECTION = "Theories"
Status: TypeAlias = Literal["suspected", "confirmed", "ruled out"]
_THEORY = re.compile(r"^[-*] T(?P<number>\d+) \*\*(?P<status>[a-z ]+)\*\*: (?P<claim>.*).*(?:\n  +.*)*", re.MULTILINE)


class Theory(NamedTuple):
    number: int
    status: str
    claim: str
    notes: str


def read(page: Page) -> list[Theory]:
    return [
        Theory(number, found["status"], found["claim"], textwrap.dedent(found[0].partition("\n")[2]))
        for number, found in theories_of(page).items()
    ]


def theories_of(page: Page) -> dict[int, re.Match[str]]:
    return {int(match["number"]): match for match in _THEORY.finditer(page.section(SECTION))}


def theory_text(number: int, status: Status, claim: str, notes: list[str]) -> str:
    return "\n".join([f"- T{number} **{status}**: {claim}", *notes])


def first_recorded(theory: re.Match[str]) -> str:
    return min(re.findall(r"^ +- (\d{4}-\d\d-\d\d),", theory[0], re.MULTILINE), default="")

"""Which acts may go ahead, which are refused, and which wait for whose approval."""

import re
from collections.abc import Collection, Sequence

from relay.brain.work import Work
from relay.config import ActKind
from relay.errors import RelayError
from relay.events import Audience
from relay.graph import ID_KEYS, Change, Kind, Page

DISCLOSE = "disclose"
"""The asker's own leave to take something out of a confidential conversation."""

_WHY = {
    DISCLOSE: "it comes out of a confidential conversation",
    ActKind.EDIT_PAGE: "it changes a page",
    ActKind.CHANGE_IDENTITY: "it changes who someone is",
    ActKind.CHANGE_AUTHORITY: "it changes who decides what",
    ActKind.CHANGE_RUNBOOK: "it changes a runbook",
    ActKind.SEND_MESSAGE: "it sends a message",
    ActKind.MESSAGE_MANY: "it reaches many people in one turn",
    ActKind.MESSAGE_OUTSIDER: "outsiders can read it",
    ActKind.EDIT_ISSUE: "it changes an issue",
    ActKind.CLOSE_ISSUE: "it closes an issue",
}
_AUTHORITY = re.compile(r"^\W*decision\W*authority", re.IGNORECASE | re.MULTILINE)


class NeedsApproval(Exception):
    def __init__(self, grants: list[str], approvers: list[str], act: str, draft: str) -> None:
        self.grants, self.approvers, self.act, self.draft = grants, approvers, act, draft
        self.why = " and ".join(_WHY[grant] for grant in grants)


def refuse_denied(work: Work, kinds: Sequence[ActKind]) -> None:
    for kind in kinds:
        if work.services.config.approvals.rule(kind) == "deny":
            raise RelayError(f"Not allowed here, because {_WHY[kind]}. Do not try another way; say that you cannot.")


def permit(work: Work, kinds: Sequence[ActKind], granted: Collection[str], act: str, draft: str = "") -> None:
    config, directory = work.services.config, work.services.directory
    refuse_denied(work, kinds)
    needs: dict[str, list[str]] = {}
    if work.event.audience is Audience.CONFIDENTIAL:
        speaker = directory.speaker(work.event)
        needs[DISCLOSE] = [speaker.name] if speaker else directory.people(config.approvers())
    needs |= {kind: directory.people(config.approvers(kind)) for kind in kinds if config.approvals.rule(kind) == "ask"}
    needs = {need: approvers for need, approvers in needs.items() if need not in granted}
    for need, approvers in needs.items():
        if not approvers:
            raise RelayError(
                f"This needs approval, because {_WHY[need]}, and relay.toml names nobody who can give it. "
                "Say that a person has to do it."
            )
    if needs:
        # One set of approvers at a time. The stored call comes through here again for the rest.
        approvers = next(iter(needs.values()))
        raise NeedsApproval([need for need in needs if needs[need] == approvers], approvers, act, draft)


def kinds_of(change: Change) -> list[ActKind]:
    """Judged on the page before and after, however the edit was phrased."""
    kinds = [ActKind.EDIT_PAGE]
    if change.after.entry.kind is Kind.RUNBOOK:
        kinds.append(ActKind.CHANGE_RUNBOOK)
    if _identity(change.before) != _identity(change.after):
        kinds.append(ActKind.CHANGE_IDENTITY)
    if _authority(change.before) != _authority(change.after):
        kinds.append(ActKind.CHANGE_AUTHORITY)
    return kinds


def _identity(page: Page | None) -> object:
    """A person's page is an identity by its mere existence, since relay.toml can name it."""
    is_person = page and page.entry.kind is Kind.PERSON
    return {key: page.fields.get(key) for key in ("name", *ID_KEYS)} if page and is_person else None


def _authority(page: Page | None) -> list[str]:
    """From each heading that reads as Decision Authority, in any markup, to the end of its section."""
    parts = [f"{title}\n{text}".strip() for title, text in page.sections()] if page else []
    fields = [f"{key}: {value}" for key, value in page.fields.items()] if page else []
    found = (_AUTHORITY.search(part.replace("_", " ")) for part in parts + fields)
    return [match.string[match.start() :] for match in found if match]

"""Which acts may go ahead, which are refused, and which wait for whose approval."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from relay.core.errors import RelayError
from relay.core.events import Audience, Event
from relay.graph import Change, Entry, Kind, Page
from relay.policy.directory import Directory
from relay.policy.privacy import Privacy
from relay.workspace.config import ActKind, Config

DISCLOSE = "disclose"
"""The asker's own leave to take something out of a confidential conversation."""
CEDE = "cede"
"""An approver's own leave to pass their pending approvals on."""
FORMERLY = "formerly:"
"""Among a stored call's grants, this begins the words in which an earlier release asked for them."""

_WHY = {
    CEDE: "it passes pending approvals to someone else",
    DISCLOSE: "it comes out of a confidential conversation",
    ActKind.EDIT_PAGE: "it changes a page",
    ActKind.CHANGE_IDENTITY: "it changes who someone is",
    ActKind.CHANGE_AUTHORITY: "it changes who decides what",
    ActKind.CHANGE_RUNBOOK: "it changes a runbook",
    ActKind.SEND_MESSAGE: "it sends a message",
    ActKind.MESSAGE_MANY: "it reaches many people in one turn",
    ActKind.MESSAGE_OUTSIDER: "outsiders can read it",
    ActKind.TELL_CUSTOMERS: "customers will read it",
    ActKind.EDIT_ISSUE: "it changes an issue",
    ActKind.CLOSE_ISSUE: "it closes or reopens an issue",
    ActKind.FIX: "it runs code and opens a pull request",
    ActKind.PAGE: "it pages someone",
    ActKind.OUTSIDE_TOOL: "it uses an outside tool that can change things",
}
_AUTHORITY = re.compile(r"^[^\w\n]*+decision\W*+authority", re.IGNORECASE | re.MULTILINE)


@dataclass
class NeedsApproval(Exception):
    grants: list[str]
    approvers: list[str]
    why: str
    act: str
    draft: str
    discloses: bool


@dataclass(frozen=True)
class Proposal:
    """What the model wants done, as an approver is shown it."""

    wording: str
    draft: str = ""
    """The part that an approver may rewrite."""
    essence: str = ""
    """What a grant holds for, if parts of the wording may change while it waits."""
    kinds: Sequence[ActKind] = ()
    ceded_by: str = ""
    """Whose pending approvals it passes on."""
    granted: Collection[str] = ()
    contained: bool = False
    """It stays inside the private incident that it comes from."""
    waived: Collection[ActKind] = ()
    """What relay.toml has approved beforehand, for this case. A `deny` rule still holds."""


class Permits:
    def __init__(self, config: Config, directory: Directory, privacy: Privacy) -> None:
        self._config = config
        self._directory = directory
        self._privacy = privacy

    def refuse_denied(self, kinds: Iterable[ActKind]) -> None:
        for kind in kinds:
            if self._config.approvals.rule(kind) == "deny":
                raise RelayError(
                    f"Not allowed here, because {_WHY[kind]}. Do not try another way; say that you cannot."
                )

    def forewarnings(self) -> list[str]:
        """So that the model knows before it calls a tool, and promises nothing that will have to wait."""
        leads = {"ask": "These wait for an approval", "deny": "These are refused"}
        kinds = {rule: [kind for kind in ActKind if self._config.approvals.rule(kind) == rule] for rule in leads}
        return [f"{leads[rule]}: {', '.join(kinds[rule]).replace('_', ' ')}." for rule in leads if kinds[rule]]

    def may_note(self, event: Event, task: Entry | None = None) -> bool:
        """Whether a page may be changed in passing, with nobody asked."""
        is_safe = event.audience is Audience.TEAM or bool(task and task.private)
        return is_safe and self._config.approvals.rule(ActKind.EDIT_PAGE) == "allow"

    def are_many(self, recipients: Collection[str]) -> bool:
        """For one turn. A mention counts like a message."""
        many = self._config.approvals.many
        return len(set(recipients)) > many or len(recipients) > 3 * many

    def require(self, event: Event, proposal: Proposal) -> None:
        """A grant holds for one act and one list of approvers. If either has changed, it asks again."""
        self.refuse_denied(proposal.kinds)
        needs, act = self._needs(event, proposal), proposal.essence or proposal.wording
        wordings = [act, *(each.removeprefix(FORMERLY) for each in proposal.granted if each.startswith(FORMERLY))]
        needs = {
            need: approvers
            for need, approvers in needs.items()
            if not any(_grant(need, approvers, wording) in proposal.granted for wording in wordings)
        }
        for need, approvers in needs.items():
            if not approvers:
                raise RelayError(
                    f"This needs approval, because {_WHY[need]}, and relay.toml names nobody who can give it "
                    "and is still here. Say that a person has to do it."
                )
        if needs:
            # One set of approvers at a time. The stored call comes through here again for the rest.
            approvers = next(iter(needs.values()))
            now = [need for need in needs if needs[need] == approvers]
            later = dict.fromkeys(name for need in needs if need not in now for name in needs[need])
            why = " and ".join(_WHY[need] for need in now) + (f" (it then goes to {', '.join(later)})" if later else "")
            grants = [_grant(need, approvers, act) for need in now]
            raise NeedsApproval(grants, approvers, why, proposal.wording, proposal.draft, DISCLOSE in now)

    def _needs(self, event: Event, proposal: Proposal) -> dict[str, list[str]]:
        """Each leave that the act takes, and who can give it."""
        config, people = self._config, self._directory.still_here
        needs: dict[str, list[str]] = {}
        asked_for = (kind for kind in proposal.kinds if config.approvals.rule(kind) == "ask")
        needs |= {kind: people(config.approvers(kind)) for kind in asked_for if kind not in proposal.waived}
        if proposal.ceded_by:
            needs[CEDE] = people([proposal.ceded_by, *config.admins])
        # An approver is shown the act, and may not be in a private incident's channel.
        if event.audience is Audience.CONFIDENTIAL and (needs or not proposal.contained):
            return {DISCLOSE: self._may_disclose(event)} | needs
        return needs

    def _may_disclose(self, event: Event) -> list[str]:
        if speaker := self._directory.speaker(event):
            return [speaker.name]
        task = incident.task if (incident := self._privacy.current) else None
        leading = [task.record.commander, incident.declarer] if incident and task else []
        return self._directory.still_here(filter(None, leading)) or self._directory.still_here(self._config.approvers())


def _grant(need: str, approvers: list[str], act: str) -> str:
    """Pending approvals store these, so what goes into one is part of the journal's format."""
    return hashlib.sha256(ascii((need, approvers, act)).encode()).hexdigest()


def changed_lines(diff: str) -> str:
    """What a grant to change a page holds for, since the page may change elsewhere while an approval waits."""
    return "\n".join(line for line in diff.split("\n") if line.startswith(("+", "-")))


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
    return (page.entry.title, page.entry.ids) if page and page.entry.kind is Kind.PERSON else None


def _authority(page: Page | None) -> list[str]:
    """From each heading that reads as Decision Authority, in any markup, to the end of its section."""
    parts = [f"{title}\n{text}".strip() for title, text in page.sections()] if page else []
    fields = [f"{key}: {value}" for key, value in page.fields.items()] if page else []
    found = (_AUTHORITY.search(_as_it_looks(part)) for part in parts + fields)
    return [match.string[match.start() :] for match in found if match]


def _as_it_looks(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).replace("_", " ")
    return plain if plain.isascii() else "".join(c for c in plain if unicodedata.category(c) != "Cf")

"""What the model may not do to a page, however it phrases the edit."""

from relay.core.citations import Citation, recorded_in
from relay.core.errors import RelayError
from relay.core.events import Event
from relay.graph import Kind, Page
from relay.graph.changes import Change
from relay.incident import theories


def refuse_forgery(change: Change, event: Event, evidence: list[Citation], *, may_change_theories: bool) -> None:
    before, after = change.before, change.after
    for citation in recorded_in(after.text) - recorded_in(before.text if before else ""):
        if not citation.among(evidence):
            raise RelayError(f"You have not read {citation}. Read it, or write it without the @commit.")
    theories_changed = after.section(theories.SECTION) != (before.section(theories.SECTION) if before else "")
    if theories_changed and after.entry.kind is Kind.TASK and not may_change_theories:
        raise RelayError("Leave Theories out of this: only record_theory changes that section.")
    known = {(each.what, each.sender, each.audience) for each in before.entry.commitments} if before else set()
    for each in after.entry.commitments:
        rights = (each.sender, each.audience)
        if (each.what, *rights) not in known and rights != (event.sender, event.audience):
            raise RelayError("Open a commitment with the commitment tool, not by writing its line.")


def would_wake_relay(change: Change) -> bool:
    """Whether it sets a commitment or a record, or changes which conversations and alerts reach the model."""

    def triggers(page: Page | None) -> set[str]:
        entry = page.entry if page else None
        return {*(one.line for one in entry.commitments), *entry.surfaces, *entry.covers} if entry else set()

    if change.before and change.before.entry.record != change.after.entry.record:
        return True
    return not triggers(change.after) <= triggers(change.before)

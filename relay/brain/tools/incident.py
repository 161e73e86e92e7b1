"""Setting an incident's record. Chores do the rest: the status message, the hand-over, who must hear, the ladder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import combinations

from pydantic import Field

from relay.acts.act import Overtaken, Quiet
from relay.acts.approval_requests import ApprovalRequests
from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.brain.tools.postmortems import draft_postmortem
from relay.core.citations import stamped
from relay.core.details import Declaration
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.platforms import Inbox
from relay.core.severity import Severity
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.core.text import literal
from relay.graph import Bind, Entry, Index, Operation, SetField, SetRecord, SetSection
from relay.graph.dates import read_moment
from relay.graph.record import Value
from relay.incident.chores import channels_of, declaration_event, digest
from relay.incident.live.handover import HandOvers
from relay.incident.live.response import REOPENED, Responses, recorded
from relay.incident.live.status import StatusMessages, is_over
from relay.incident.owed.deadlines import due_time
from relay.incident.postmortem import Postmortems
from relay.policy.approvals import Approvals
from relay.policy.availability import instead_of, is_absent
from relay.policy.directory import Directory
from relay.policy.permits import Permits, Proposal
from relay.policy.surfaces import Surfaces
from relay.workspace.config import ActKind

_TIMES = ("started", "detected", "mitigated", "resolved")
_NONE = ("none", "nobody")


@dataclass(frozen=True)
class IncidentTools:
    index: Index
    responses: Responses
    statuses: StatusMessages
    hand_overs: HandOvers
    surfaces: Surfaces
    directory: Directory
    permits: Permits
    approvals: Approvals
    requests: ApprovalRequests
    inbox: Inbox
    postmortems: Postmortems

    def tools(self) -> Sequence[type[Tool]]:
        return [Incident]


class Incident(Action):
    """Set what changed in a task's record; its status message follows. A first severity (sev1-4) declares it. A new
    commander is briefed. Times: ISO or now. now: its Now. roles: scribe=li"""

    task: str
    severity: str = ""
    commander: str = ""
    roles: str = ""
    services: list[str] = Field(default_factory=list)
    customers: str = ""
    cause: str = ""
    now: str = ""
    started: str = ""
    detected: str = ""
    mitigated: str = ""
    resolved: str = ""
    next_update: str = ""
    channel: str = ""

    async def run(self, call: Call, uses: IncidentTools) -> str:
        task, event = uses.index.task(call.task(self.task)), call.work.event
        severity, values = self._severity(), self._values(call, uses, task)
        declares = bool(severity) and not (uses.responses.has(task.name) or is_over(task) or values.get("resolved"))
        values |= {"severity": severity} if severity and not declares else {}
        old, new = uses.directory.person(task.record.commander), await self._commander(call, uses)
        handing = bool(old and new and old.name != new.name)
        if self.commander and not handing:
            values["commander"] = new.name if new else None
        operations = [*recorded(task, values), *await self._other_changes(call, uses, task)]
        if event.where is SurfaceKind.TERMINAL:  # The server would act on the page, for real.
            given = self.model_dump(exclude_defaults=True, exclude={"task", "reason"})
            await call.only_show(f"set on {task.name}: " + ", ".join(f"{key} {value}" for key, value in given.items()))
        if await call.overtaken():
            raise Overtaken(Overtaken.WHY)
        if declares or not (uses.statuses.latest(task.name) or is_over(task)):
            what = f"Declare “{task.title}” a {severity}" if declares else f"Post the status of “{task.title}”"
            _require(call, uses, task, Proposal(what, kinds=[ActKind.SEND_MESSAGE]))
        await uses.hand_overs.expect(task)
        if values.get("resolved"):
            uses.postmortems.await_turn(task.name, call.work.turn.id)
        if new and not handing and (new.name != task.record.commander or _is_present(call, new)):
            await uses.responses.nominate(task.name, "" if _is_present(call, new) else new.name)
        # A hand-over that waited for approval changes only the commander: the rest was set when it was asked for.
        if (
            not uses.inbox.remembers(written := f"incident:{digest(call.began.timestamp(), self.model_dump())}")
            or not handing
        ):
            await call.write(task.name, operations)
            await uses.inbox.remember(written)
        news = [await _declare(call, uses, task.name, severity)] if severity and declares else []
        if old and new and handing:
            news.append(await _hand_over(call, uses, task, old, new))
        task = uses.index.task(task.name)
        news += [] if declares else [await _show_status(call, uses, task)]
        news += [await draft_postmortem(call, uses.postmortems, task)] if values.get("resolved") else []
        return " ".join(filter(None, [*news, *_what_follows(uses, task, announce=bool(severity))]))

    def _severity(self) -> Severity | None:
        try:
            return Severity.read(self.severity) if self.severity else None
        except ValueError as why:
            raise RelayError(f"{why}.") from None

    def _values(self, call: Call, uses: IncidentTools, task: Entry) -> dict[str, Value]:
        times = {name: _past(name, text, call.began) for name in _TIMES if (text := getattr(self, name))}
        known = {name: times.get(name, getattr(task.record, name)) for name in _TIMES}
        for (first, at), (second, later) in combinations(known.items(), 2):
            # What is found afterwards can have been mitigated, or over, before anyone noticed.
            if at and later and at > later and first != "detected" and times.keys() & {first, second}:
                raise RelayError(f"{first} ({at:%Y-%m-%dT%H:%MZ}) would come after {second}. Correct one of them.")
        reopens = is_over(task) and "resolved" in times and not times["resolved"]
        values: dict[str, Value] = {**(REOPENED if reopens else {}), **times}
        values |= {name: _unless_none(text) for name in ("customers", "cause") if (text := getattr(self, name))}
        values |= {"services": tuple(filter(_unless_none, self.services))} if self.services else {}
        values |= {"roles": self._roles(uses, task)} if self.roles else {}
        if self.next_update:
            values["next_update"] = _unless_none(self.next_update) and due_time(
                self.next_update, call.began, may_be_past=call.stored
            )
        return values

    def _roles(self, uses: IncidentTools, task: Entry) -> dict[str, str]:
        roles = dict(task.record.roles)
        for pair in filter(str.strip, self.roles.split(",")):
            role, _, person = (part.strip() for part in pair.replace(":", "=").partition("="))
            if not (role and person) or role.casefold() == "commander":
                raise RelayError("Give roles as `scribe=li, comms=none`, and the commander as `commander`.")
            roles[role.casefold()] = uses.directory.reachable(person).name if _unless_none(person) else ""
        return {role: person for role, person in roles.items() if person}

    async def _commander(self, call: Call, uses: IncidentTools) -> Entry | None:
        if not _unless_none(self.commander):
            return None
        person = uses.directory.reachable(self.commander)
        if is_absent(person, call.now) and not (_is_present(call, person) or call.stored):
            cover = f" [[{here.name}]] covers." if (here := instead_of(uses.index, person, call.now)) else ""
            raise RelayError(f"[[{person.name}]] is away, so cannot be commander.{cover}")
        return person

    async def _other_changes(self, call: Call, uses: IncidentTools, task: Entry) -> list[Operation]:
        operations: list[Operation] = []
        if self.now:
            await call.checked(self.now, f"status of {task.name}", task.name)
            operations.append(SetSection("Now", stamped(self.now, call.work.effects.reads)))
        if self.channel and [channel := await self._channel(call, uses, task)] != channels_of(task)[-1:]:
            others = [surface for surface in task.surfaces if surface != channel]
            operations.append(SetField("surfaces", [*others, channel]) if channel in task.surfaces else Bind(channel))
        return operations

    async def _channel(self, call: Call, uses: IncidentTools, task: Entry) -> Surface:
        place = await uses.surfaces.place(self.channel)
        if surface_kind(place.surface) is not SurfaceKind.CHANNEL or place.direct:
            raise RelayError(f"{place.surface} is not a channel. Give one as #name.")
        if place.audience is Audience.OUTSIDERS:
            raise RelayError(f"Outsiders can read {place.surface}, so the status cannot go there.")
        if place.surface not in task.surfaces and (task.private or not call.work.may_read(place)):
            raise RelayError("A private incident keeps its channel, and a private channel is bound only from there.")
        return place.surface


def _unless_none(text: str) -> str | None:
    return None if text.strip().casefold() in ("", *_NONE) else text


def _past(name: str, text: str, now: datetime) -> datetime | None:
    if not _unless_none(text):
        return None
    try:
        moment = now.replace(microsecond=0) if text.strip().casefold() == "now" else read_moment(text)
    except ValueError as why:
        raise RelayError(f"{name}: {why}. Give now, none, or a time such as {now:%Y-%m-%dT%H:%MZ}.") from None
    if moment > now + timedelta(minutes=1):
        raise RelayError(f"{name} cannot be in the future: it is now {now:%Y-%m-%dT%H:%MZ}.")
    return moment


def _is_present(call: Call, person: Entry) -> bool:
    return person.name in map(call.work.name_of, call.work.turn.events)


def _require(call: Call, uses: IncidentTools, task: Entry, proposal: Proposal) -> None:
    """For what a chore will send, which never leaves a private incident."""
    uses.permits.require(call.work.event, replace(proposal, granted=call.granted, contained=task.private))


async def _declare(call: Call, uses: IncidentTools, name: str, severity: Severity) -> str:
    """The page gets its severity last, so that the response waits for the channel."""
    task = uses.index.task(name)
    declaration = Declaration(
        task=name, title=task.title, severity=severity, private=task.private, services=task.record.services
    )
    await uses.inbox.accept(declaration_event(call.step.act.key, call.work.event, declaration))
    trouble = await call.record(name, [SetRecord({"severity": severity})])
    await uses.responses.declared(name)
    call.effects.done.append(f"Declared a {severity.upper()}")
    return (
        "Declared. When your turn ends, code sets up its channel, invitations, status message, issue and "
        f"announcement: do none of that yourself.{trouble}"
    )


async def _hand_over(call: Call, uses: IncidentTools, task: Entry, old: Entry, new: Entry) -> str:
    place = await uses.surfaces.place(await uses.directory.dm(new))
    if place.audience is Audience.OUTSIDERS:
        raise RelayError(f"[[{new.name}]] is not a member of the team, so cannot be commander.")
    if uses.surfaces.is_quiet(place):
        raise Quiet(place.surface)
    kinds = [ActKind.SEND_MESSAGE, *call.reaching([new.name])]
    ceded_by = old.name if uses.approvals.held_by(old.name, task.name) else ""
    wording = f"On {task.name}, hand over from {old.title} to {new.title}"
    _require(call, uses, task, Proposal(wording, kinds=kinds, ceded_by=ceded_by))
    await uses.requests.pass_on(call.step, task.name, old.name, new.name, place.surface)
    await uses.responses.nominate(task.name, "" if _is_present(call, new) else new.name)
    trouble = await call.part("commander", call.reason).record(task.name, [SetRecord({"commander": new.name})])
    call.effects.recipients.append(new.name)
    call.effects.done.append(f"Handed over from {literal(old.title)} to {literal(new.title)}")
    return f"Code briefs [[{new.name}]] and gives them what [[{old.name}]] owed: do not write to them.{trouble}"


async def _show_status(call: Call, uses: IncidentTools, task: Entry) -> str:
    if is_over(task):
        return "Recorded." + " The status message is closed." * bool(uses.statuses.latest(task.name))
    if uses.responses.has(task.name) and not uses.responses.of(task.name):
        return "Recorded."  # Its channel is yet to be made.
    try:
        place = await uses.statuses.place(task, call.work.event.surface)
        if uses.surfaces.is_quiet(place):
            raise Quiet(place.surface)
    except RelayError as error:
        return f"Recorded, but nobody sees it. {error}"
    await uses.statuses.want(task.name, place.surface)
    return f"Recorded. The status message on {place.surface} will show it, and Now: do not repeat it there."


def _what_follows(uses: IncidentTools, task: Entry, *, announce: bool) -> list[str]:
    if is_over(task):
        return []
    severity, update = task.record.severity, task.record.next_update
    settings = uses.responses.settings[severity] if severity and uses.responses.has(task.name) else None
    news = [f"You are woken for the next update at {update:%Y-%m-%dT%H:%MZ}."] if update else []
    if settings and settings.update_minutes and (announce or not update):
        news = [f"You are woken for an update every {settings.update_minutes:g} minutes."]
    if settings and announce and settings.notify and not task.private:
        news.append(f"Code tells {', '.join(settings.notify)}.")
    if settings and announce and settings.ladder_minutes and not uses.responses.is_acknowledged(task):
        verb = "pages" if settings.page and not task.private else "calls"
        news.append(
            f"Until someone acknowledges, code {verb} another person every {settings.ladder_minutes:g} minutes."
        )
    return news

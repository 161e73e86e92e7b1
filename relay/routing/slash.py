"""`/relay`: declaring an incident and keeping its record, with no model. Only its sender sees the answer."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from relay.acts.notices import Notices
from relay.acts.pages import OnBehalf, Pages
from relay.core.details import Declaration, SlashCommand
from relay.core.errors import RelayError
from relay.core.events import Audience, Event, Notice, Sender
from relay.core.status_page import STATUS_PAGE_FIELD
from relay.core.surfaces import Surface, SurfaceKind, channel_of, surface_kind
from relay.core.text import cut, literal
from relay.engine.dispatcher import Dispatcher
from relay.engine.turn import Step, Turn
from relay.graph import Entry, Graph, Kind, page_name
from relay.graph.record import Value
from relay.incident.chores import channels_of, declaration_event
from relay.incident.declaring.slash_words import (
    HELP,
    TITLE_CHARS,
    check_length,
    draft_of,
    leading_severity,
    not_a_severity,
    verb_and_rest,
)
from relay.incident.live.handover import HandOvers
from relay.incident.live.response import REOPENED, Responses, recorded
from relay.incident.live.status import drawn, headline, is_over, state_of
from relay.incident.people import People
from relay.incident.postmortem.endings import is_resolved
from relay.policy.directory import Directory
from relay.policy.surfaces import Surfaces

MOST_LISTED = 20
ROLE_CHARS = 40
_TIMES = {"ack": "acknowledged", "mitigated": "mitigated", "resolved": "resolved"}


@dataclass(frozen=True)
class SlashCommands:
    graph: Graph
    dispatcher: Dispatcher
    pages: Pages
    notices: Notices
    surfaces: Surfaces
    directory: Directory
    people: People
    responses: Responses
    hand_overs: HandOvers

    async def run(self, turn: Turn) -> str:
        event = turn.events[0]

        async def obey(step: Step) -> tuple[str, str]:
            try:
                outcome, answer = "obeyed", await _Command(self, event, step).obey()
            except RelayError as error:
                outcome, answer = "refused", str(error)
            step.batch.log("command", by=self.directory.name_of(event), outcome=outcome, text=event.text)
            return outcome, answer

        outcome, answer = await turn.step("obey", tuple[str, str], obey)
        await turn.once(
            "answer", partial(self.notices.notify, notice=Notice(markdown=answer, answering=event, titles=True))
        )
        return outcome


@dataclass(frozen=True)
class _Command:
    uses: SlashCommands
    event: Event
    step: Step

    async def obey(self) -> str:
        if isinstance(self.event.detail, Declaration):
            return await self._declare(self.event.detail)
        verb, rest = verb_and_rest(self.event.text)
        match verb:
            case "help":
                return HELP
            case "declare":
                return await self._declare_as_typed(rest)
            case "list":
                return await self._list()
            case "status":
                return await self._status(rest)
            case "severity":
                return await self._set_severity(rest)
            case "commander" | "role":
                return await self._set_role(rest if verb == "role" else f"commander {rest}")
            case "reopen":
                return await self._reopen(rest)
            case "ack" | "mitigated" | "resolved":
                return await self._set_time(_TIMES[verb], rest)
        raise RelayError(f"“{literal(cut(verb, 40))}” is not one of my commands. These are:\n\n{HELP}")

    async def _declare_as_typed(self, words: str) -> str:
        draft, origin = draft_of(words), self.event.detail_as(SlashCommand).origin
        if not (draft.title and draft.severity):
            raise RelayError("The form did not open. Try again, or type `/relay declare sev2 TITLE`.")
        return await self._declare(
            Declaration(title=draft.title, severity=draft.severity, private=draft.private, origin=origin)
        )

    async def _declare(self, declaration: Declaration) -> str:
        """The declaration's own turn answers, unless it has to wait."""
        if not declaration.title.strip():
            raise RelayError("The title is empty, so nothing was declared. Say in a few words what is wrong.")
        check_length(declaration.title)
        from_message = surface_kind(declaration.origin) is SurfaceKind.THREAD and not declaration.private
        if from_message and (task := self.uses.graph.index.task_for(declaration.origin)) and task.open:
            declaration = replace(declaration, task=task.name)
        with suppress(RelayError):
            await self._enrolled(self.event.actor)
        audience = Audience.CONFIDENTIAL if declaration.private else Audience.TEAM
        # Apart from every conversation, so that no turn there, running or held, can make it wait.
        origin = replace(self.event, room="", queue=f"declaration:{self.event.id}", audience=audience)
        await self.uses.dispatcher.accept(declaration_event(origin.id, origin, replace(declaration, by_command=True)))
        return (
            "Relay is paused. It will set this incident up when an admin says `resume`." * self.uses.dispatcher.paused
        )

    async def _list(self) -> str:
        live = sorted(self._incidents(lambda task: task.is_live), key=lambda task: task.record.severity or "")
        rows = [f"- {await self._row(task)}" for task in live[:MOST_LISTED]]
        rows += [f"- and {len(live) - MOST_LISTED} more"] * (len(live) > MOST_LISTED)
        return "\n".join(rows) or "No incident is open."

    async def _row(self, task: Entry) -> str:
        record, channel = task.record, ""
        for surface in channels_of(task):
            with suppress(RelayError):
                place = await self.uses.surfaces.place(surface)
                channel = f"[{literal(place.name)}]({place.url})" if place.name else channel
        facts = (
            f"`{task.name}`",
            "mitigated" if record.mitigated else "",
            f"commander [[{record.commander}]]" if record.commander else "no commander",
            channel,
        )
        return f"{headline(task)} ({', '.join(filter(None, facts))})"

    async def _status(self, name: str) -> str:
        if not (name or self._here()) and len(self._incidents(lambda task: task.is_live)) != 1:
            return await self._list()
        return drawn(await self.uses.graph.read((await self._meant(name)).name))

    async def _set_severity(self, words: str) -> str:
        severity, name = leading_severity(f"sev{words}" if words[:1].isdecimal() else words)
        if not severity:
            raise not_a_severity(words.partition(" ")[0])
        own = None if name or self._here() else self.uses.graph.index.task_for(self.event.room)
        if own and own.open and not own.private:
            title, origin = cut(own.title, TITLE_CHARS), self.event.room
            return await self._declare(Declaration(task=own.name, title=title, severity=severity, origin=origin))
        task = await self._meant(name)
        await self._write(task, {"severity": severity}, f"Set {task.name} to {severity}")
        await self.uses.responses.declared(task.name)
        return f"**{literal(task.title)}** is now {severity.upper()}."

    async def _set_time(self, time: str, name: str) -> str:
        task = await self._meant(name)
        if earlier := getattr(task.record, time):
            return f"{headline(task)} was {time} on {earlier:%a %d %b at %H:%M} UTC, and that time stands."
        if is_over(task) and not (time == "resolved" and is_resolved(task)):
            raise RelayError(f"{headline(task)} is {literal(state_of(task))}, so nothing was changed.")
        await self._write(task, {time: self.event.at}, f"Mark {task.name} {time}")
        if time == "mitigated":  # Somebody is on it, so nobody else is woken.
            await self.uses.responses.answered(task.name, self.event.at.replace(microsecond=0))
        public = time != "acknowledged" and (await self.uses.graph.read(task.name)).fields.get(STATUS_PAGE_FIELD)
        return f"{headline(task)} is {time}." + " To tell customers so, ask me for a status page update." * bool(public)

    async def _reopen(self, name: str) -> str:
        task = await self._meant(name)
        if not (is_over(task) or task.record.mitigated):
            return f"{headline(task)} is open already."
        await self._write(task, REOPENED, f"Reopen {task.name}")
        await self.uses.responses.declared(task.name)
        return f"{headline(task)} is active again."

    async def _set_role(self, words: str) -> str:
        """The words are a role, a person and perhaps an incident. The first two may have several words each."""
        parts = words.split()
        named = len(parts) > 2 and await self._called(parts[-1])
        task, parts = await self._meant(parts[-1] if named else ""), parts[:-1] if named else parts
        at = next((number for number, part in enumerate(parts) if part.startswith("@")), 1)
        at = len(parts) - 1 if len(parts) > 2 and parts[-1].casefold() in ("me", "nobody", "none") else at
        role, who = page_name(" ".join(parts[:at])).replace("-", " "), " ".join(parts[at:])
        if not (at and who):
            raise RelayError("Give a role and a person, as in `/relay commander me` or `/relay role scribe @person`.")
        if len(role) > ROLE_CHARS:
            raise RelayError(f"A role's name has at most {ROLE_CHARS} characters.")
        person = await self._person(who)
        name = person.name if person else ""
        values: dict[str, Value] = {"commander": name}
        if role not in ("commander", "incident commander", "ic"):
            roles = {**self.uses.graph.index.task(task.name).record.roles, role: name}
            values = {"roles": {title: holder for title, holder in roles.items() if holder}}
        if "commander" in values:
            absent = "" if name == self._behalf.asker else name
            await self.uses.responses.nominate(task.name, absent)
            await self.uses.hand_overs.appoint(task.name, absent)
        await self._write(task, values, f"Name {name or 'nobody'} {role} of {task.name}")
        outside = task.private and name not in ("", self._behalf.asker)
        hint = " It is private, so invite them if they are not in this channel." * outside
        return f"{f'[[{name}]]' if name else 'Nobody'} is now {role} of {headline(task)}.{hint}"

    async def _person(self, who: str) -> Entry | None:
        mentioned, directory = self.event.detail_as(SlashCommand).people, self.uses.directory
        if who.casefold() in ("nobody", "none"):
            return None
        if len(set(mentioned)) > 1:
            raise RelayError("A role has one holder: name one person.")
        if mentioned or who.casefold() == "me":
            return directory.reachable((await self._enrolled(mentioned[0] if mentioned else self.event.actor)).name)
        name = who.removeprefix("@")
        titled = [one for one in self.uses.graph.index.entries(Kind.PERSON) if page_name(one.title) == page_name(name)]
        if not (person := directory.person(name) or (titled[0] if len(titled) == 1 else None)):
            raise RelayError(f"I know no one person called “{literal(cut(name, 60))}”. Pick them with @.")
        return directory.reachable(person.name)

    async def _enrolled(self, user: str) -> Entry:
        profile = await self.uses.directory.profile(replace(self.event, actor=user))
        if not profile or profile.sender is not Sender.MEMBER:
            raise RelayError("Only a member of the team can hold a role.")
        return await self.uses.people.enrol(self.step.part("enrol"), profile, self._behalf)

    @property
    def _behalf(self) -> OnBehalf:
        return OnBehalf(self.event.id, self.uses.directory.name_of(self.event))

    async def _write(self, task: Entry, values: Mapping[str, Value], reason: str) -> None:
        await self.uses.pages.write(self.step, task.name, recorded(task, values), reason, self._behalf)

    # Which incident is meant.

    def _incidents(self, fits: Callable[[Entry], bool]) -> list[Entry]:
        return list(filter(fits, self.uses.graph.index.incidents()))

    def _here(self) -> list[Entry]:
        """The channel's own; or, since no command can be typed in a thread, those that live in its threads."""
        index, channel = self.uses.graph.index, self.event.room
        if (own := index.task_for(channel)) and own.is_incident:
            return [own]
        return self._incidents(lambda task: task.is_live and any(channel == _channel(one) for one in task.surfaces))

    async def _called(self, name: str) -> Entry | None:
        """By its task's name, its issue's key or its channel."""
        index, name = self.uses.graph.index, name.strip("`")
        task = index.task_for(self.uses.surfaces.address(name.upper()))
        if name.startswith("#"):
            with suppress(RelayError):
                task = index.task_for((await self.uses.surfaces.place(name)).surface)
        elif not task and (page := index.get(name) or index.get(page_name(name))) and page.kind is Kind.TASK:
            task = index.task(page.name)
        return task if task and task.is_incident else None

    async def _meant(self, name: str) -> Entry:
        if name:
            if task := await self._called(name):
                return task
            raise RelayError(f"No incident is called “{literal(cut(name, 80))}”. `/relay list` shows their names.")
        if (own := self.uses.graph.index.task_for(self.event.room)) and not own.is_incident and not self._here():
            raise RelayError(f"This channel is for [[{own.name}]], which is no incident. Name the one that you mean.")
        likely = self._here() or self._incidents(lambda task: task.is_live)
        if not likely:
            raise RelayError("No incident is open. `/relay declare` declares one.")
        if len(likely) > 1:
            raise RelayError(
                f"Which incident? Type this in its channel, or end it with its name.\n\n{await self._list()}"
            )
        return likely[0]


def _channel(surface: Surface) -> Surface:
    return channel_of(surface) if surface_kind(surface) is SurfaceKind.THREAD else ""

"""People joining and leaving: a newcomer gets a page, and the admins hear what a leaver leaves open."""

from dataclasses import dataclass, replace
from functools import partial

from relay.acts.notices import Notices
from relay.acts.pages import OnBehalf, Pages
from relay.core.messages import Profile
from relay.core.text import literal
from relay.engine.turn import Step, Turn
from relay.graph import Entry, Kind, SetField
from relay.graph.index import Index
from relay.graph.operations import Create
from relay.graph.pages import id_key
from relay.policy.approvals import Approvals
from relay.policy.directory import Directory
from relay.policy.redaction import Redactor

MOST_ROWS = 30


@dataclass(frozen=True)
class People:
    index: Index
    directory: Directory
    pages: Pages
    approvals: Approvals
    notices: Notices
    redactor: Redactor

    async def enrol(self, step: Step, profile: Profile, of: OnBehalf) -> Entry:
        """The page of a member whom a platform vouches for: found by id or e-mail address, or else made."""
        if known := self.directory.user(profile.platform, profile.id):
            return known
        profile = replace(profile, name=self.redactor.text(profile.name), role=self.redactor.text(profile.role))
        reason, key = f"Add {profile.name}'s page", id_key(profile.platform)
        namesake = self.index.person_for("email", profile.email) if profile.email else None
        if namesake and profile.platform not in namesake.ids:
            return (await self.pages.write(step, namesake.name, [SetField(key, profile.id)], reason, of)).entry
        fields = {"name": profile.name, "role": profile.role, key: profile.id}
        fields |= {} if namesake else {"email": profile.email}
        page = Create(Kind.PERSON, {key: value for key, value in fields.items() if value}, "## Owns\n")
        return (await self.pages.write(step, self.directory.free_name(profile), [page], reason, of)).entry

    async def see_off(self, turn: Turn) -> str:
        await turn.once("departure", partial(self._mark_gone, turn))
        return "done"

    async def _mark_gone(self, turn: Turn, step: Step) -> None:
        event = turn.events[0]
        person, why = self.directory.user(event.platform, event.actor), f"deactivated in {event.platform.capitalize()}"
        if not person or (person.status == "gone" and not step.act.repeat):
            return
        reason = f"Mark {person.name} as gone: {why}"
        await self.pages.write(step, person.name, [SetField("status", "gone")], reason, OnBehalf(turn.id))
        await self.notices.tell_admins(
            step, f"[[{person.name}]] was {why}, and is marked gone. {self._left_by(person)}"
        )

    def _left_by(self, person: Entry) -> str:
        linked = (link for link in self.index.backlinks(person.name) if link[0].kind is Kind.TASK and link[0].open)
        rows = [f"- On [[{task.name}]]" + (f": {literal(why)}" if why else "") for task, why in linked]
        rows += [f"- Owes on [[{owed.task}]]: {literal(owed.what)}" for owed in self.index.owed_by(person.name)]
        rows += [
            f"- Can decide approval `{one.id}`" for one in self.approvals.pending() if person.name in one.approvers
        ]
        rows += [f"- {literal(person.summary)}"] if "Owns:" in person.summary else []
        rows[MOST_ROWS:] = [f"- and {len(rows) - MOST_ROWS} more"] if len(rows) > MOST_ROWS else []
        return "This needs a new owner:\n\n" + "\n".join(rows) if rows else "They leave no open work."

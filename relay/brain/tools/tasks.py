"""What only a task has: surfaces and theories."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.core.citations import stamped
from relay.core.errors import RelayError
from relay.core.surfaces import SurfaceKind, surface_kind
from relay.graph import Append, Bind, Graph, Operation, Replace
from relay.incident import theories
from relay.incident.notified import last_notified
from relay.policy.surfaces import Surfaces


@dataclass(frozen=True)
class TaskTools:
    graph: Graph
    surfaces: Surfaces

    def tools(self) -> Sequence[type[Tool]]:
        return [BindSurface, RecordTheory]


class BindSurface(Action):
    """Tie a thread, issue or channel to a task: all that is said there then reaches you."""

    task: str
    surface: str = Field(default="", description="Default: this event's. `channel`: all of its channel")

    async def run(self, call: Call, uses: TaskTools) -> str:
        task, address = call.task(self.task), self.surface or call.work.event.surface
        if address.strip().casefold() in ("channel", "this channel"):
            address = call.work.event.room or call.work.event.surface
        if surface_kind(address) in (SurfaceKind.TERMINAL, SurfaceKind.TIMER, SurfaceKind.API):
            raise RelayError("This event has no surface that can be bound. Carry on without.")
        place = await uses.surfaces.place(address)
        if place.direct and surface_kind(place.surface) is not SurfaceKind.THREAD:
            raise RelayError("A DM is an open conversation and stays unbound. Just edit the task's page.")
        if not call.work.may_read(place):
            raise RelayError(f"{place.surface} is private, so it can only be bound from there.")
        if call.work.event.where is SurfaceKind.TERMINAL:
            await call.only_show(f"bind {place.surface} to {task}")
        await call.write(task, [Bind(place.surface)])
        return f"{place.surface} is bound to [[{task}]]."


class RecordTheory(Action):
    """Record a theory of a task's cause, or change its status. Reading code only makes it suspected; confirmed takes
    an observation, such as a log, a test or a fix that worked."""

    task: str
    status: theories.Status
    evidence: str = Field(min_length=1)
    claim: str = ""
    disproof: str = Field(default="", description="What would show it is wrong")
    number: int = Field(default=0, description="2, to change T2")

    async def run(self, call: Call, uses: TaskTools) -> str:
        task = call.task(self.task)
        await call.checked(self.evidence, f"theory of {task}", task)
        existing = theories.theories_of(await uses.graph.read(task))
        claim, disproof, evidence = (
            " ".join(stamped(text, call.work.effects.reads).split())
            for text in (self.claim, self.disproof, self.evidence)
        )
        note = f"  - {call.began:%Y-%m-%d}, {self.status}: {evidence}"
        operation: Operation
        if self.number:
            if not (old := existing.get(self.number)):
                raise RelayError(f"{task} has no theory T{self.number}. Leave out `number` to add one.")
            notes = [*old[0].splitlines()[1:], note]
            operation = Replace(old[0], theories.theory_text(self.number, self.status, old["claim"], notes))
        elif claim and disproof:
            notes = [f"  - Wrong if: {disproof}", note]
            number = max(existing, default=0) + 1
            operation = Append(theories.SECTION, theories.theory_text(number, self.status, claim, notes))
        else:
            raise RelayError("A new theory needs a claim and a disproof.")
        await call.write(task, [operation], theory=True)
        if self.status == "ruled out" and self.number:
            since = theories.first_recorded(existing[self.number])
            if holders := last_notified(await uses.graph.read(task), since):
                return f"Recorded. These were told while it stood. Correct each who holds it, in that place:\n{holders}"
        return f"Recorded on [[{task}]]."

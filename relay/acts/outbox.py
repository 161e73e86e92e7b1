"""The one way out: clear the act, store its plan, do it once, log it."""

from dataclasses import replace
from datetime import timedelta
from typing import Any, NoReturn, TypeVar, cast

from relay.acts.act import Act, Cause, Escaping, Overheard, Overtaken, Quiet, Receipt, Rehearsed, Via
from relay.acts.delivery import Delivery
from relay.acts.messages import Dismiss, Post, room_of
from relay.acts.tries import Tries
from relay.core.codec import from_json, to_json
from relay.core.details import DeferredCall
from relay.core.errors import RelayError
from relay.core.events import Audience, Event, Intent
from relay.core.messages import Links, Posted
from relay.core.platforms import Platforms
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.core.viewpoint import inside, viewpoint
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.turn import Step
from relay.policy.availability import Attention, Unavailable
from relay.policy.directory import Directory
from relay.policy.permits import Permits
from relay.policy.privacy import Privacy
from relay.policy.redaction import Redactor
from relay.policy.surfaces import Surfaces
from relay.workspace.config import ActKind

PLANS_KEPT = timedelta(days=14)
"""Of acts that never ended. Longer than an outage can hold an event."""
KEPT_BACK = "People outside the team can now read this, so I have kept my answer back. Ask me in a DM."
PRIVATE_THREAD = "_This is about a private incident. Speak of it only in this thread or in its channel._"

A = TypeVar("A", bound=Act[Any, Any])


def _opens_dm_thread(post: Post) -> bool:
    return surface_kind(post.surface) is SurfaceKind.DM and not post.answering


class Outbox:
    def __init__(
        self,
        platforms: Platforms,
        journal: Journal,
        dispatcher: Dispatcher,
        surfaces: Surfaces,
        directory: Directory,
        permits: Permits,
        privacy: Privacy,
        redactor: Redactor,
        shadow_channel: str | None,
    ) -> None:
        self._platforms = platforms
        self._journal = journal
        self._dispatcher = dispatcher
        self._surfaces = surfaces
        self._directory = directory
        self._permits = permits
        self._privacy = privacy
        self._redactor = redactor
        self._shadow_channel = shadow_channel
        self._tries = Tries(journal)

    async def do(self, step: Step, act: Act[Via, Receipt], via: Via, cause: Cause | None) -> Receipt:
        """An act with no cause is Relay's own notice, such as a request for approval, and nothing holds it back."""
        planned = self.planned(step, type(act))
        if not act.repeatable and (planned or self._journal.get("outside call", step.act.key)):  # Format 1's plan.
            raise RelayError(
                "Relay was interrupted during this call, which may have taken effect. Check before you repeat it."
            )
        act = planned or (act.redacted(self._redactor.value) if act.content else act)
        try:
            contained = await self._privacy.contains(act.surface)
            if contained and cause and not planned and isinstance(act, Post) and _opens_dm_thread(act):
                act = cast(Act[Via, Receipt], replace(act, markdown=f"{act.markdown}\n\n{PRIVATE_THREAD}"))
            if cause:
                await self._clear(step, act, cause, tried=bool(planned), contained=contained)
            if act.needs_plan and not planned:
                plan = self._journal.batch()
                plan.put("plan", step.act.key, to_json(act), keep=PLANS_KEPT)
                await self._journal.commit(plan)
            else:  # Storing the plan has proved it otherwise.
                await self._journal.confirm_lead()
            delivery = Delivery(self._directory, self._surfaces, spared=self._held_back(act, cause))
            # What leaves a private incident has the words that were approved: a link adds no private title.
            with inside("" if self._privacy.current and not contained else viewpoint()):
                receipt = await act.perform(via, self._tries.guard(step.act), delivery.render)
            declares = cause and cause.event.intent is Intent.DECLARATION  # It has no members yet.
            if isinstance(receipt, Posted) and (contained or declares):
                await self._privacy.enclose(receipt.surface, step.act.key.partition("/")[0])
        except RelayError:
            self._forget(step)
            raise
        if act.needs_plan:
            self._forget(step)
        with step.batch.adding(await delivery.facts(act, receipt, cause)):
            act.log(receipt, step.batch)
        return receipt

    def _forget(self, step: Step) -> None:
        step.batch.delete("plan", step.act.key)
        self._tries.forget(step.act, step.batch)

    def planned(self, step: Step, kind: type[A]) -> A | None:
        """What an earlier try of the step set out to do. It may have got through, so every later try does the same."""
        stored = self._journal.get("plan", step.act.key) if step.act.repeat else None
        return from_json(kind, stored) if stored else None

    async def _clear(self, step: Step, act: Act[Any, Any], cause: Cause, *, tried: bool, contained: bool) -> None:
        """Raises whatever holds the act back. News and the hour only hold an act that cannot have happened yet."""
        step.check()
        event, proposal = cause.event, cause.proposal
        kinds = [act.kind, *(proposal.kinds if proposal else ())]
        exposed = await self._exposes(act, cause)
        if event.intent is Intent.CHORE and self._privacy.current and not (contained or proposal or exposed):
            raise Escaping  # Nobody is asked about a chore.
        if not cause.reply:
            self._permits.refuse_denied(kinds)
        if not tried and await cause.overtaken():
            raise Overtaken(Overtaken.WHY)
        if self.rehearses(event) and not (cause.reply and event.asked):
            wording, draft = (proposal.wording, proposal.draft) if proposal else (cause.would, act.words)
            await self.rehearse(step, event, wording, draft)
        recipient = cause.attention and cause.attention.recipient
        if recipient and not tried and (held := self._held_back(act, cause).get(recipient.name)):
            raise held
        if proposal:
            wording = f"{proposal.wording[0].upper()}{proposal.wording[1:]}\nReason: {cause.reason}"
            kinds += [ActKind.MESSAGE_OUTSIDER] * exposed
            self._permits.require(event, replace(proposal, wording=wording, kinds=kinds, contained=contained))
        elif exposed:
            raise Overheard(act.surface)
        step.check()

    def _held_back(self, act: Act[Any, Any], cause: Cause | None) -> dict[str, Unavailable]:
        attention = cause.attention if cause else None
        return self._directory.held_back(attention, act.words, self._journal.clock.now()) if attention else {}

    async def _exposes(self, act: Act[Any, Any], cause: Cause) -> bool:
        """Whether outsiders would read what was not written for them. Refuses a surface where Relay must keep quiet."""
        for_outsiders = cause.reply and cause.event.audience is Audience.OUTSIDERS
        if cause.reply and self._surfaces.is_quiet(cause.event):
            raise Quiet(act.surface)
        # An alert does not know the channel and thread that it is answered in, and those are what people mark.
        if not act.surface or (for_outsiders and cause.event.where is not SurfaceKind.ALERT):
            return False
        place = await self._surfaces.place(act.surface)
        if self._surfaces.is_quiet(place):
            raise Quiet(place.surface)
        return bool(act.content) and place.audience is Audience.OUTSIDERS and not for_outsiders

    async def send(self, step: Step, act: Act[Platforms, Receipt], cause: Cause | None) -> Receipt:
        return await self.do(step, act, self._platforms, cause)

    async def reply(
        self, step: Step, event: Event, markdown: str, links: Links = Links.AS_TYPED, attention: Attention | None = None
    ) -> Posted | None:
        """Answer on the event's surface. Returns None if the answer was kept from there."""
        answering = None if event.internal else replace(event, text="")
        links = Links.AS_TYPED if event.external else links
        post = Post(surface=event.surface, markdown=markdown, links=links, answering=answering)
        cause = Cause(event, reply=True, would=f"reply on {event.url or event.surface}", attention=attention)
        try:
            if self._surfaces.is_connected(event.surface):
                if event.internal:  # Unlike the answer to a message, it may open a thread.
                    post = replace(post, room=room_of(await self._surfaces.place(event.surface)))
                return await self.send(step, post, cause)
        except Rehearsed:
            return None
        except Overheard:
            step.batch.log("unsent", surface=event.surface, text=markdown)
            return await self.send(step.part("kept-back"), replace(post, markdown=KEPT_BACK), None)
        except Quiet:
            pass
        step.batch.log("unsent", surface=event.surface, text=markdown)
        return None

    async def dismiss(self, step: Step, event: Event) -> None:
        await self.send(step, Dismiss(surface=event.surface, event=event), None)

    def rehearses(self, event: Event) -> bool:
        """Whether this event's turn only shows its acts: in the terminal, or in shadow mode."""
        return event.where is SurfaceKind.TERMINAL or bool(self._shadow_channel)

    async def review_surface(self, event: Event) -> Surface:
        if event.where is SurfaceKind.TERMINAL:
            return event.surface
        review = await self._surfaces.place(self._shadow_channel or "")
        if review.audience is Audience.OUTSIDERS:
            raise RelayError("Outsiders can read the channel that `slack.shadow` names. Choose another in relay.toml.")
        return review.surface

    async def rehearse(self, step: Step, event: Event, wording: str, draft: str = "") -> NoReturn:
        await self.show_for_review(step.part("shown"), event, f"**Would {wording}**\n\n{draft}".strip())
        raise Rehearsed

    async def show_for_review(self, step: Step, event: Event, markdown: str) -> None:
        if event.audience is Audience.CONFIDENTIAL:
            markdown = "Held back an act of a confidential conversation."
        await self.send(step, Post(surface=await self.review_surface(event), markdown=markdown), None)

    def is_sending(self, event: Event) -> bool:
        """Whether the event may answer a post that Relay has yet to record. A plan lasts until that is done."""
        plans = self._journal.records("plan")
        keys = [key for key, plan in plans.items() if plan.get("room") in {event.room, event.surface} - {""}]
        if not keys:
            return False
        behind = self._dispatcher.jobs(event.queue or event.surface)
        # The plan of a turn that was stopped or parked is left behind, and must hold nothing up.
        jobs = [job for job in self._dispatcher.jobs() if job not in behind]
        acts = [job.events[0].detail.act if isinstance(job.events[0].detail, DeferredCall) else job.id for job in jobs]
        return any(key.startswith(tuple(acts)) for key in keys)

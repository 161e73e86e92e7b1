"""Messages that wait, as commitments that Relay owes: news that needs no act, and what came outside someone's hours."""

from dataclasses import dataclass

from relay.acts.messages import Post
from relay.brain.calls.call import Call
from relay.brain.tools.commitments import outlook_of
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import Place
from relay.core.text import clipped, literal
from relay.graph import AddCommitment, ChangeCommitment, Commitment, Entry, State
from relay.incident.owed.chasing import Changes, Chasing, made_in
from relay.incident.owed.deadlines import USUAL_WAIT
from relay.policy.availability import Unavailable, Why, has_muted, next_at_work

DRAFT_CHARS, MOST_NEWS = 1000, 5
_TERMS = " (send it with "


def as_news(news: Commitment) -> str:
    return f"From earlier: {news.what}"


@dataclass(frozen=True)
class Postponing:
    call: Call
    chasing: Chasing
    task: str

    async def keep_news(self, person: Entry, text: str) -> str:
        call, index = self.call, self.chasing.index
        if has_muted(index, person, index.task(self.task)) and person.name not in call.work.attention.present:
            raise RelayError(f"Not sent: {Unavailable(person, Why.MUTED)}.")
        if len(text) > DRAFT_CHARS:  # It goes out as it stands, so it must not be cut.
            raise RelayError(f"News that can wait has at most {DRAFT_CHARS:,} characters. Shorten it, or send it now.")
        news = Commitment(what=text, to=person.name, due=next_at_work(person, call.now + USUAL_WAIT), news=True)
        await call.write(self.task, [AddCommitment(made_in(call.work.event, news))])
        outlook = outlook_of(call, self.chasing, self.task, news)
        return f"Not sent yet: it joins your next message to [[{person.name}]]. {outlook}"

    def carried(
        self, text: str, person: Entry | None, place: Place, chased: Changes, planned: Post | None
    ) -> tuple[list[Commitment], Changes]:
        """The news that joins a message, and the closing of all that waited and has now been said."""
        woke = [each for each, _ in chased]  # The message words these afresh.
        copies = [each for each in self._copies(person, text) if each not in woke]
        news = [each for each in self._news_for(person, place) if each not in (*woke, *copies)]
        if planned:  # An earlier try carried only what was waiting then.
            news = [each for each in news if as_news(each) in planned.markdown]
        return news, [(each, ChangeCommitment.closing(each.id, State.KEPT, "told")) for each in (*news, *copies)]

    def _news_for(self, person: Entry | None, place: Place) -> list[Commitment]:
        """What has waited for a message to them. One that an approver was shown gets nothing added."""
        call, index = self.call, self.chasing.index
        if not (self.task and person and place.direct) or place.audience is Audience.OUTSIDERS or call.granted:
            return []
        anywhere = call.work.event.audience is Audience.TEAM
        waiting = (each for each in index.commitments() if each.news and each.to == person.name and not each.owner)
        here = (each for each in waiting if anywhere or each.task == self.task)
        return [each for each in here if not has_muted(index, person, index.task(each.task))][:MOST_NEWS]

    async def hold(self, text: str, terms: str, held: Unavailable, changes: Changes) -> str:
        """As a commitment rather than a stored post, which the night could make wrong."""
        call, name = self.call, held.person.name
        if held.cover:
            raise RelayError(f"Not sent: {held}. Write to them instead, and give them what [[{name}]] owes.")
        if not (self.task and held.until):
            waits = " Give a task, and it waits until then." if held.until else ""
            raise RelayError(f"Not sent: {held}.{waits} Only an urgent message would reach them.")
        for each, _ in changes:
            await call.part(each.label, call.reason).write(each.page, [ChangeCommitment(each.id, {"next": held.until})])
        if not changes:
            promise = Commitment(what=_draft(text) + (f"{_TERMS}{terms})" if terms else ""), to=name, due=held.until)
            await call.write(self.task, [AddCommitment(made_in(call.work.event, promise))])
        call.effects.done.append(f"Held a message to {literal(held.person.title)} until they are at work")
        return (
            f"Not sent: {held}. You are woken then to send it. If it is worth waking them now, call again with urgent."
        )

    def _copies(self, person: Entry | None, text: str) -> list[Commitment]:
        """Of a message that has now gone, as it waited."""
        waiting = (each for each in self.chasing.on(self.task) if person and each.to == person.name and not each.owner)
        return [each for each in waiting if _draft(text) in (each.what, each.what.rpartition(_TERMS)[0])]


def _draft(text: str) -> str:
    return " ".join(clipped(text, DRAFT_CHARS).split())

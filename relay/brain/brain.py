"""A turn of the brain, from its event to its reply."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from relay.brain.calls.stored_calls import StoredCalls
from relay.brain.loop import Ending, Loop
from relay.brain.reply import Replies
from relay.brain.work import Work
from relay.core.details import DeferredCall, FixEnded
from relay.core.errors import Held, Withheld
from relay.core.events import Decision
from relay.core.surfaces import SurfaceKind
from relay.engine.turn import Turn
from relay.policy.directory import Directory
from relay.policy.privacy import Privacy
from relay.policy.surfaces import Surfaces

_JOB_UNSEEN = "A job of yours has ended. People outside the team can now read this, so its outcome is on its task."


@dataclass(frozen=True)
class Brain:
    stored_calls: StoredCalls
    loop: Callable[[Work], Loop]
    replies: Replies
    surfaces: Surfaces
    directory: Directory
    privacy: Privacy

    async def run(self, turn: Turn) -> str:
        surfaces, event = self.surfaces, turn.events[0]
        work = Work(turn, surfaces.as_marked, surfaces.is_confidential, self.directory.name_of, self.privacy.encloses)
        news = owed = ""
        match event.detail:
            case Decision() as decision:
                news = await self.stored_calls.decided(work, decision)
            case DeferredCall() as deferred:
                if not (news := await self.stored_calls.deferred(work, deferred)):
                    return "done"
            case FixEnded() if work.event.external:
                news = _JOB_UNSEEN
            case FixEnded():
                owed = event.text  # How a job ended reaches whoever asked for it, whatever the model makes of it.
        try:
            ending = await self._converse(work, news)
        except Held as error:
            if event.where is not SurfaceKind.TERMINAL and not isinstance(error, Withheld):
                raise
            return "no model"  # Whoever asked will be gone by the time it is back.
        if owed and ending.outcome == "silent":
            ending = Ending("replied", owed)
        elif owed:
            work.effects.done.insert(0, owed.partition("\n\n")[0])
        await turn.once("reply", partial(self.replies.finish, work, ending))
        return ending.outcome

    async def _converse(self, work: Work, news: str) -> Ending:
        """If the API rejects the history, as it may after an upgrade, one new attempt starts from a fresh desk."""
        ending = await self.loop(work).run(news)
        work.restarted = ending.outcome == "rejected"
        return await self.loop(work).run(news) if work.restarted else ending

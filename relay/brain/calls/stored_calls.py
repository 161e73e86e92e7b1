"""Running a call that had to wait, for an approval or for its service. No model takes part."""

import time
from dataclasses import dataclass, replace

from relay.acts.approval_requests import ApprovalRequests
from relay.brain.calls.execution import Result, Tools
from relay.brain.calls.former import approved, current
from relay.brain.work import Effects, Work
from relay.core.details import DeferredCall, ToolCall
from relay.core.errors import Transient
from relay.core.events import Decision
from relay.core.messages import ActKey
from relay.engine.turn import Stopped
from relay.policy.surfaces import Surfaces

_UNSEEN = "An act of yours that was waiting did not run, because people outside the team can now read this."
"""All that a turn before outsiders hears of it: even the call's reason may quote the graph."""


@dataclass(frozen=True)
class StoredCalls:
    tools: Tools
    requests: ApprovalRequests
    surfaces: Surfaces

    async def decided(self, work: Work, decision: Decision) -> str:
        """Returns the news, for the model."""
        request, edited = approved(decision.approval.call, decision.approval.act), work.event.text
        news = f"Your {request.tool} call ({request.arguments.get('reason')}) was {decision.verdict}"
        news += f" by [[{decision.by}]]" if decision.by else ""

        await work.turn.once("decision", lambda step: self.requests.close(step, decision, edited))
        if work.event.external:
            return _UNSEEN
        if decision.verdict != "approved":
            return f"{news}, and did not run. Do not try it another way."
        tool, _ = self.tools.offered(work.event).get(current(request).tool, (None, None))
        if edited and (field := getattr(tool, "draft_field", "")):
            request = replace(request, arguments=request.arguments | {field: edited})
            news += f", who changed its {field} to “{edited}”"
        result = await self._run(work, request)
        return f"{news}. {'It failed' if result.error else 'Its result'}: {result.text}"

    async def deferred(self, work: Work, deferred: DeferredCall) -> str:
        """Returns news only if the call failed, since the model already took it as pending."""
        if self.surfaces.is_quiet(work.event):
            raise Stopped
        if work.event.external:
            return _UNSEEN
        if 0 < (remaining := deferred.not_before - time.time()) <= deferred.wait:
            raise Transient("The service asked Relay to wait.", retry_after=remaining)
        request = deferred.call
        result = await self._run(work, request, ActKey(deferred.act, repeat=True))
        return (
            f"Your queued {request.tool} call ({request.arguments.get('reason')}) failed: {result.text}" * result.error
        )

    async def _run(self, work: Work, request: ToolCall, act: ActKey | None = None) -> Result:
        work.effects.add(Effects(reads=request.reads, recipients=request.recipients))
        result = await work.turn.step(
            "call",
            Result,
            lambda step: self.tools.execute(work, replace(step, act=act or step.act), request, stored=True),
        )
        work.effects.add(result.effects)
        return result

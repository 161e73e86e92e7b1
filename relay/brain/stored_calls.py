"""Running a call that had to wait, for an approval or for its service. No model takes part."""

import time
from dataclasses import replace

from relay.brain.execution import STORED_REQUEST, Request, Result, execute
from relay.brain.tools import tools_for
from relay.brain.work import Effects, Work
from relay.core.errors import Transient
from relay.core.messages import ActKey
from relay.engine.turn import Step, Stopped
from relay.policy.marks import is_marked

_UNSEEN = "An act of yours that was waiting did not run, because people outside the team can now read this."
"""All that a sealed turn hears of it: even the call's reason may quote the graph."""


async def run_decided(work: Work) -> str:
    """Returns the news, for the model."""
    event, approvals = work.event, work.services.approvals
    approval, verdict, by = approvals.of(event), event.detail["verdict"], event.detail["by"]
    request = STORED_REQUEST.validate_python(approval.call)
    news = f"Your {request.tool} call ({request.arguments.get('reason')}) was {verdict}" + (
        f" by [[{by}]]" if by else ""
    )

    async def close(step: Step) -> bool:
        await approvals.close_ballots(event)
        step.batch.log("decision", approval=approval.id, verdict=verdict, by=by)
        return True

    await work.turn.step("decision", bool, close)
    if work.sealed:
        return _UNSEEN
    if verdict != "approved":
        return f"{news}, and did not run. Do not try it another way."
    if event.text and (field := getattr(tools_for(work).get(request.tool), "draft_field", "")):
        request = replace(request, arguments=request.arguments | {field: event.text})
        news += f", who changed its {field} to “{event.text}”"
    result = await _run(work, request)
    return f"{news}. {'It failed' if result.error else 'Its result'}: {result.text}"


async def run_deferred(work: Work) -> str:
    """Returns news only if the call failed, since the model already took it as pending."""
    detail = work.event.detail
    if is_marked(work.services.journal, "quiet", work.event):
        raise Stopped
    if work.sealed:
        return _UNSEEN
    if (remaining := detail["not_before"] - time.time()) > 0:
        raise Transient("The service asked Relay to wait.", retry_after=remaining)
    request = STORED_REQUEST.validate_python(detail["call"])
    result = await _run(work, request, ActKey(detail["act"], repeat=True))
    return f"Your queued {request.tool} call ({request.arguments.get('reason')}) failed: {result.text}" * result.error


async def _run(work: Work, request: Request, act: ActKey | None = None) -> Result:
    work.effects.add(Effects(reads=request.reads, told=request.told))
    result = await work.turn.step(
        "call", Result, lambda step: execute(work, replace(step, act=act or step.act), request, stored=True)
    )
    work.effects.add(result.effects)
    return result

"""The one path of every tool call: validate, permit, run, cap the output, log."""

import logging
import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from relay.acts.outbox import was_asked
from relay.brain.tools import tools_for
from relay.brain.tools.call import Call, Rehearsed
from relay.brain.tools.tool import Action, Tool
from relay.brain.work import Effects, Work
from relay.core import limits
from relay.core.citations import Citation
from relay.core.errors import RelayError, Transient
from relay.core.events import Event, Intent
from relay.core.text import clipped, literal
from relay.engine.turn import Paused, Step, Stopped
from relay.graph.names import name_of
from relay.policy.permits import NeedsApproval
from relay.workspace.config import explain

logger = logging.getLogger(__name__)

_QUEUED = "It is queued, and will run when it can. Do not call it again; say it is pending."
RETRY_SECONDS = 10
MOST_APPROVALS = 5
"""In one turn, so that a runaway cannot bury the approvers."""


@dataclass(frozen=True)
class Request:
    """A tool call. Stored, it can run later with no model: after an approval, or when its service is back."""

    tool: str
    arguments: dict[str, Any]
    granted: list[str] = field(default_factory=list)
    reads: list[Citation] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    began: datetime | None = None
    task: str = ""


STORED_REQUEST = TypeAdapter(Request)


@dataclass(frozen=True)
class Result:
    text: str
    error: bool = False
    effects: Effects = field(default_factory=Effects)


async def execute(work: Work, step: Step, request: Request, *, stored: bool = False, veto: str = "") -> Result:
    redactor, started = work.services.redactor, time.monotonic()
    began, task = request.began or work.turn.began, request.task if stored else work.turn.task
    request = replace(request, arguments=redactor.value(request.arguments), began=began, task=task)
    arguments = dict(request.arguments)
    call = Call(work, step, str(arguments.pop("reason", "")), began, task, request.granted, stored)
    try:
        if veto:
            raise RelayError(veto)
        text, failed = await _run(call, _validated(work, request), request), False
    except RelayError as error:
        text, failed = str(error), True
    except (Transient, Stopped, Paused):
        raise
    except Exception as error:
        logger.exception("The tool %s failed.", request.tool)
        text, failed = f"The tool failed ({type(error).__name__}). Carry on without it, and say so.", True
    text = clipped(redactor.text(text), limits.TOOL_OUTPUT_CHARS).encode(errors="replace").decode()
    step.batch.log(
        "tool",
        tool=request.tool if request.tool in tools_for(work) else "unknown",  # Any other name is the model's text.
        reason=call.reason,
        arguments=arguments,
        ok=not failed,
        result=clipped(text, 300),
        seconds=round(time.monotonic() - started, 3),
    )
    return Result(text, failed, call.effects)


def _validated(work: Work, request: Request) -> Tool:
    tools = tools_for(work)
    if request.tool not in tools:
        raise RelayError(f"There is no tool {request.tool} here. You have: {', '.join(tools)}.")
    try:
        return tools[request.tool].model_validate({k: v for k, v in request.arguments.items() if v is not None})
    except ValidationError as error:
        raise RelayError(f"Wrong arguments. {explain(error)}") from None


async def _run(call: Call, tool: Tool, request: Request) -> str:
    async def attempt(step: Step) -> str:
        call.work.turn.check()
        call.step, call.effects = step, Effects()
        try:
            return await tool.run(call)
        except NeedsApproval as need:
            return await _ask(call, need, request)
        except Rehearsed:
            return "Shown for review instead of done, as this is a rehearsal. Carry on as if it had been done."

    # After a crash, the call may already be queued, and must not also run here.
    if call.step.act.repeat and not call.stored and call.services.journal.knows(_deferred(call)):
        return f"Not done yet. {_QUEUED}"
    try:
        return await call.step.retrying(attempt, within=RETRY_SECONDS)
    except Transient as error:
        if call.stored:
            raise
        if not isinstance(tool, Action):
            raise RelayError(f"{error} Carry on without it, and say what you could not check.") from None
        return await _defer(call, request, error)


def _storable(call: Call, request: Request) -> dict[str, Any]:
    so_far = call.work.effects
    return dict(STORED_REQUEST.dump_python(replace(request, reads=so_far.reads, told=so_far.told), mode="json"))


async def _ask(call: Call, need: NeedsApproval, request: Request) -> str:
    work, approvals = call.work, call.services.approvals
    if len(work.effects.approvals) >= MOST_APPROVALS:
        raise RelayError(f"This needs approval too, and {MOST_APPROVALS} are already waiting. Say what is left undone.")
    approval = approvals.draft(
        call.step,
        work.event,
        call=_storable(call, replace(request, granted=request.granted + need.grants)),
        why=need.why,
        act=call.services.redactor.text(need.act),
        discloses=need.discloses,
        draft=need.draft,
        approvers=need.approvers,
        task=name_of(str(request.arguments.get("task") or work.task)),
    )
    await approvals.request(call.step.part("approval"), approval)
    approvers = " or ".join(literal(call.services.graph.index.require(name).title) for name in need.approvers)
    call.effects.approvals.append(approval.id)
    call.effects.done.append(f"Asked {approvers} to approve `{approval.id}`, because {need.why}")
    return (
        f"Not done yet: it needs the approval of {approvers}, who has been asked. If approved it runs by itself, "
        "and you will get an event either way. Do not call it again."
    )


def _deferred(call: Call) -> Event:
    return replace(call.work.event, key=f"deferred:{call.step.act.key}")


async def _defer(call: Call, request: Request, error: Transient) -> str:
    """The turn goes on. The call keeps its key, so it has one effect even if a try got through unseen."""
    work = call.work
    detail = {"task": work.task, "call": _storable(call, request), "act": call.step.act.key}
    await call.services.dispatcher.accept(
        replace(
            _deferred(call),
            queue=f"deferred:{work.turn.id}",
            intent=Intent.DEFERRED,
            text="",
            detail=detail | {"not_before": time.time() + (error.retry_after or 0), "asked": was_asked(work.event)},
        )
    )
    return f"Not done yet. {error} {_QUEUED}"

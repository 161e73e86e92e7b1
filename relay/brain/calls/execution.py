"""The one path of every tool call: validate, permit, run, cap the output, log."""

import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from relay.acts.act import Rehearsed, never
from relay.acts.approval_requests import ApprovalRequests
from relay.acts.outbox import Outbox
from relay.brain.calls.call import Call, Editor
from relay.brain.calls.former import translated
from relay.brain.calls.tool import Action, Family, Tool
from relay.brain.tools.messages import Silence
from relay.brain.work import Effects, Work
from relay.core import limits
from relay.core.details import DeferredCall, FollowUpDue, ToolCall
from relay.core.errors import RelayError, Transient
from relay.core.events import Event, Intent
from relay.core.platforms import Inbox
from relay.core.text import clipped, literal
from relay.engine.journal import Journal
from relay.engine.spend import charge_to_task
from relay.engine.turn import Paused, Step, Stopped
from relay.graph.names import name_of
from relay.policy.approvals import Approvals
from relay.policy.permits import NeedsApproval
from relay.policy.redaction import Redactor
from relay.workspace.config import explain

logger = logging.getLogger(__name__)

_QUEUED = "It is queued, and will run when it can. Do not call it again; say it is pending."
RETRY_SECONDS = 10
MOST_APPROVALS = 5
"""In one turn, so that a runaway cannot bury the approvers."""


@dataclass(frozen=True)
class Result:
    text: str
    error: bool = False
    effects: Effects = field(default_factory=Effects)


@dataclass(frozen=True)
class Tools:
    families: Sequence[Family]
    outbox: Outbox
    editor: Editor
    approvals: Approvals
    requests: ApprovalRequests
    journal: Journal
    inbox: Inbox
    redactor: Redactor

    def offered(self, event: Event) -> dict[str, tuple[type[Tool], Family]]:
        families = [Silence()] if event.external else self.families
        return {tool.tool_name(): (tool, family) for family in families for tool in family.tools()}

    async def execute(
        self,
        work: Work,
        step: Step,
        request: ToolCall,
        *,
        stored: bool = False,
        veto: str = "",
        overtaken: Callable[[], Awaitable[bool]] = never,
    ) -> Result:
        started, event = time.monotonic(), work.event
        offered = self.offered(event)
        request = await translated(request, self.editor.graph)
        now = self.journal.clock.now()
        began, task = request.began or now, request.task if stored else work.turn.task
        request = replace(request, arguments=self.redactor.value(request.arguments), began=began, task=task)
        if isinstance(event.detail, FollowUpDue):
            request = replace(request, woken_by=event.detail)
        arguments = dict(request.arguments)
        reason = str(arguments.pop("reason", ""))
        if step.act.repeat and self.approvals.was_requested(step.act):
            overtaken = never  # The approvers have it, so the model must hear that.
        call = Call(
            self.outbox,
            self.editor,
            work,
            step,
            reason,
            began,
            now,
            task,
            request.granted,
            stored,
            overtaken,
            request.woken_by,
        )
        try:
            if veto:
                raise RelayError(veto)
            if request.tool not in offered:
                raise RelayError(f"There is no tool {request.tool} here. You have: {', '.join(offered)}.")
            kind, family = offered[request.tool]
            text, failed = await self._run(call, _validated(kind, request), family, request), False
        except RelayError as error:
            text, failed = str(error), True
        except (Transient, Stopped, Paused):
            raise
        except Exception as error:
            logger.exception("The tool %s failed.", request.tool)
            text, failed = f"The tool failed ({type(error).__name__}). Carry on without it, and say so.", True
        text = clipped(self.redactor.text(text), limits.TOOL_OUTPUT_CHARS).encode(errors="replace").decode()
        step.batch.log(
            "tool",
            tool=request.tool if request.tool in offered else "unknown",  # Any other name is the model's text.
            reason=call.reason,
            arguments=arguments,
            ok=not failed,
            result=clipped(text, 300),
            seconds=round(time.monotonic() - started, 3),
            **({"drew_on": call.effects.drew_on} if call.effects.drew_on else {}),
        )
        if call.effects.tasks or call.effects.worked_on or call.effects.opened:  # The turn may never reach its reply.
            charge_to_task(step.batch, work.turn.id, work.charged_to(call.effects))
        return Result(text, failed, call.effects)

    async def _run(self, call: Call, tool: Tool, family: Family, request: ToolCall) -> str:
        so_far = call.work.effects
        request = replace(request, reads=so_far.reads, recipients=so_far.recipients)

        async def attempt(step: Step) -> str:
            step.check()
            call.step, call.effects = step, Effects()
            try:
                return await tool.run(call, family)
            except NeedsApproval as need:
                return await self._ask(call, need, request)
            except Rehearsed:
                call.effects.rehearsed.append(request.tool)
                return "Shown for review instead of done, as this is a rehearsal. Carry on as if it had been done."

        # After a crash, the call may already be queued, and must not also run here.
        if call.step.act.repeat and not call.stored and self.journal.knows(_deferred(call, request)):
            return f"Not done yet. {_QUEUED}"
        try:
            return await call.step.retrying(attempt, within=RETRY_SECONDS)
        except Transient as error:
            if call.stored:
                raise
            if not isinstance(tool, Action):
                raise RelayError(f"{error} Carry on without it, and say what you could not check.") from None
            return await self._defer(call, request, error)

    async def _ask(self, call: Call, need: NeedsApproval, request: ToolCall) -> str:
        work, step = call.work, call.step.part("approval")
        if len(work.effects.approvals) >= MOST_APPROVALS:
            raise RelayError(
                f"This needs approval too, and {MOST_APPROVALS} are already waiting. Say what is left undone."
            )
        if waiting := self._same_chase(call, request):
            raise RelayError(f"Not done: you have asked for this already, and approval {waiting} is still waiting.")
        need = replace(need, act=self.redactor.text(need.act))
        task = name_of(str(request.arguments.get("task") or work.task))
        approval = self.approvals.draft(call.step.act, work.event, need, request, task)
        approvers = " or ".join(literal(person.title) for person in await self.requests.ask(step, approval))
        call.effects.approvals.append(approval.id)
        call.effects.done.append(f"Asked {approvers} to approve `{approval.id}`, because {need.why}")
        return (
            f"Not done yet: it needs the approval of {approvers}, who has been asked. If approved it runs by itself, "
            "and you will get an event either way. Do not call it again."
        )

    def _same_chase(self, call: Call, request: ToolCall) -> str:
        """A commitment goes on waking the brain while its nudge waits for approval."""
        if not (chase := _chase_of(request)) or call.is_late:
            return ""
        return next((one.id for one in self.approvals.pending() if _chase_of(one.call) == chase), "")

    async def _defer(self, call: Call, request: ToolCall, error: Transient) -> str:
        """The turn goes on. The call keeps its key, so it has one effect even if a try got through unseen."""
        await self.inbox.accept(_deferred(call, request, error.retry_after or 0))
        return f"Not done yet. {error} {_QUEUED}"


def _chase_of(request: ToolCall) -> tuple[str, str, str] | None:
    """The task, who is late, and whom the message is for."""
    due, to = request.woken_by, request.arguments.get("to")
    return (due.task, due.waiting_for, str(to)) if due and due.waiting_for and to else None


def _validated(kind: type[Tool], request: ToolCall) -> Tool:
    try:
        return kind.model_validate({name: value for name, value in request.arguments.items() if value is not None})
    except ValidationError as error:
        raise RelayError(f"Wrong arguments. {explain(error)}") from None


def _deferred(call: Call, request: ToolCall, seconds: float = 0) -> Event:
    work, key = call.work, call.step.act.key
    detail = DeferredCall(
        task=work.task, asked=work.event.asked, call=request, act=key, not_before=time.time() + seconds, wait=seconds
    )
    queue = f"deferred:{work.turn.id}"
    return replace(
        work.event, key=f"deferred:{key}", queue=queue, intent=Intent.DEFERRED, text="", detail=detail, handle={}
    )

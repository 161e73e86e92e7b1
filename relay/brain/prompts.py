"""What stays fixed for a turn: its model, the kernel and the tools."""

from relay.brain.calls.execution import Tools
from relay.core.events import Event
from relay.model.history import Prompt
from relay.workspace import Workspace
from relay.workspace.config import Model as ModelSettings


def prompt_for(settings: ModelSettings, workspace: Workspace, tools: Tools, event: Event) -> Prompt:
    choice = settings.intents.get(event.intent)
    return Prompt(
        model=(choice and choice.name) or settings.name,
        effort=(choice and choice.effort) or settings.effort,
        kernel=workspace.read_kernel(),
        tools=[tool.definition() for tool, _ in tools.offered(event).values()],
    )

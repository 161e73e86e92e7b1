"""Every built-in tool, whatever is set up."""

import relay.app.wiring  # noqa: F401 (it imports every family)
from relay.brain.calls.tool import Tool


def built_in_tools(base: type[Tool] = Tool) -> list[type[Tool]]:
    below = [tool for child in base.__subclasses__() for tool in built_in_tools(child)]
    own = not base.__abstractmethods__ and base.__module__.startswith("relay.") and "<locals>" not in base.__qualname__
    return [base, *below] if own else below

"""A scenario's narration, for whoever watches it as a tour."""

from typing import Annotated, Literal

from relay.sandbox.scenario.document import Strict
from relay.sandbox.scenario.fields import Moment
from relay.sandbox.scenario.steps import Text
from relay.workspace.config import AnyCase


class Chapter(Strict):
    title: Text
    since: Moment | None = None
    """What comes earlier is played, and not shown."""
    until: Moment
    """It holds all that happens up to this moment, and at it."""
    caption: Text
    shows: Annotated[Literal["board", "incident", "postmortem", "report"], AnyCase] | None = None
    """What is worth a look once it has played."""
    suggests: str = ""
    """Something to write to Relay."""

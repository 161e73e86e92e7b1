"""The brain's tools, a file per family."""

from relay.brain.tools.code import CodeHistory, Locate, ReadCode, SearchCode
from relay.brain.tools.commanding import Overview, PageOnCall, SetStatus
from relay.brain.tools.fix import WriteFix
from relay.brain.tools.issues import CreateIssue, SearchIssues, UpdateIssue
from relay.brain.tools.mcp import outside_tools
from relay.brain.tools.messages import LookupUser, ReadSurface, StaySilent
from relay.brain.tools.outreach import SendMessage
from relay.brain.tools.pages import CreatePage, EditPage, ReadPages, SearchPages
from relay.brain.tools.review import ReviewPull
from relay.brain.tools.second_opinion import SecondOpinion
from relay.brain.tools.tasks import BindSurface, RecordTheory, SetFollowUp
from relay.brain.tools.tool import Tool
from relay.brain.work import Work

TOOLS: tuple[type[Tool], ...] = (
    *(ReadPages, SearchPages, CreatePage, EditPage),
    *(BindSurface, SetFollowUp, RecordTheory),
    *(Locate, SearchCode, ReadCode, CodeHistory),
    *(SendMessage, ReadSurface, LookupUser),
    *(SearchIssues, CreateIssue, UpdateIssue),
    *(SetStatus, PageOnCall, Overview),
    *(ReviewPull, WriteFix, SecondOpinion),
    StaySilent,
)


def tools_for(work: Work) -> dict[str, type[Tool]]:
    built_in = [tool for tool in TOOLS if tool.available(work.services)]
    offered = [StaySilent] if work.sealed else built_in + outside_tools(work.services)
    return {tool.tool_name(): tool for tool in offered}

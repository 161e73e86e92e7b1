"""Building every part, from the bottom layer up, and giving each what it uses."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from relay.acts.approval_requests import ApprovalRequests
from relay.acts.charts import Charts
from relay.acts.notices import Notices
from relay.acts.outbox import Outbox
from relay.acts.pages import Pages
from relay.app.connections import Connections, open_library, secrets_passed_on, sources_of
from relay.app.running import App
from relay.brain.brain import Brain
from relay.brain.calls.call import Editor
from relay.brain.calls.execution import Tools
from relay.brain.calls.stored_calls import StoredCalls
from relay.brain.calls.tool import Family
from relay.brain.checks.references import References
from relay.brain.desk.attachments import Attachments
from relay.brain.desk.desk import Desk
from relay.brain.desk.earlier import Earlier
from relay.brain.desk.first_look import FirstLook
from relay.brain.desk.gathered import Briefing
from relay.brain.desk.presenting import Presenter
from relay.brain.loop import Loop
from relay.brain.progress import Progress
from relay.brain.prompts import prompt_for
from relay.brain.reply import Replies
from relay.brain.thinking import Thinking
from relay.brain.tools.attachments import AttachmentTools
from relay.brain.tools.changes import ChangeTools
from relay.brain.tools.code import CodeTools
from relay.brain.tools.commitments import CommitmentTools
from relay.brain.tools.customers import CustomerTools
from relay.brain.tools.diffs import Diffs
from relay.brain.tools.fix import FixTools
from relay.brain.tools.incident import IncidentTools
from relay.brain.tools.issues import IssueTools
from relay.brain.tools.mcp import McpTools
from relay.brain.tools.messages import ConversationTools, Silence
from relay.brain.tools.outreach import Outreach
from relay.brain.tools.overview import OverviewTools
from relay.brain.tools.pages import PageTools
from relay.brain.tools.paging import PagingTools
from relay.brain.tools.review import ReviewTools
from relay.brain.tools.search import SearchTools
from relay.brain.tools.second_opinion import OpinionTools
from relay.brain.tools.tasks import TaskTools
from relay.brain.tools.telemetry import TelemetryTools
from relay.code.fresh import FreshCode
from relay.core.clock import Clock
from relay.core.events import Intent
from relay.core.messages import Outgoing
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.store.address import local_journal
from relay.engine.timers import Timers
from relay.fixer.orders import Fixes, FixJobs
from relay.graph import Graph, Kind
from relay.incident.alerts.recovery import Recovery
from relay.incident.alerts.storms import Storms
from relay.incident.changes.deploys import Deploys
from relay.incident.changes.inquiry import Inquiry
from relay.incident.changes.live_fixes import LiveFixes
from relay.incident.changes.record import Changes
from relay.incident.changes.services import ServiceMap
from relay.incident.chores import Chore, Chores
from relay.incident.declaring.first_turn import FirstTurns
from relay.incident.declaring.responders import Responders
from relay.incident.declaring.setup import Declaring
from relay.incident.evidence import EvidenceStore
from relay.incident.home import home_of
from relay.incident.intake import Bookkeeper, Intake
from relay.incident.investigation import Investigation
from relay.incident.live.callout import Callouts
from relay.incident.live.handover import HandOvers
from relay.incident.live.ladder import Ladder, Rungs
from relay.incident.live.must_hear import MustHear
from relay.incident.live.pace import Pace
from relay.incident.live.paged import PageAnswers
from relay.incident.live.response import Responses
from relay.incident.live.status import StatusMessages
from relay.incident.owed.action_items import ActionItems
from relay.incident.owed.chasing import Chasing
from relay.incident.owed.deadlines import Deadlines
from relay.incident.owed.followed_issues import FollowedIssues
from relay.incident.people import People
from relay.incident.postmortem import Postmortems
from relay.incident.postmortem.endings import Endings
from relay.incident.postmortem.links import OwnLinks
from relay.incident.postmortem.timeline import Timeline
from relay.incident.pull_news import PullNews
from relay.incident.schedule import Schedule
from relay.incident.telemetry.chart import marks_of
from relay.incident.telemetry.survey import Surveyor
from relay.model.provider import missing_key
from relay.policy.approvals import Approvals
from relay.policy.budgets import Budgets
from relay.policy.directory import Directory
from relay.policy.loop_limits import WithinLimit
from relay.policy.loss import fail_closed_after_loss
from relay.policy.permits import Permits
from relay.policy.privacy import JournalShelf, Privacy, SeeingAll
from relay.policy.redaction import Redactor
from relay.policy.surfaces import Surfaces
from relay.routing.catch_up import CatchUp
from relay.routing.commands import Commands
from relay.routing.router import Router
from relay.routing.slash import SlashCommands
from relay.routing.turns import Run, Turns
from relay.workspace import Workspace
from relay.workspace.config import ActKind, load_config
from relay.workspace.environment import Environment

if TYPE_CHECKING:
    from relay.app.sharing import Sharing

DRAIN_SECONDS = 25
"""Under the 30 s that process managers commonly allow after SIGTERM."""


@asynccontextmanager
async def opened(
    workspace: Workspace,
    environment: Environment,
    clock: Clock,
    *,
    mirror: bool = True,
    fetch: bool = False,
    sharing: "Sharing | None" = None,
) -> AsyncIterator[App]:
    """Everything built and the workspace held, but nothing running. With `sharing`, the caller holds it."""
    config = sharing.config if sharing else load_config(workspace.config)
    if not sharing:
        workspace.read_kernel()
    redactor = Redactor([*environment.secrets, *secrets_passed_on(config, environment)])
    async with AsyncExitStack() as stack:
        # Storage, and the outside services.
        if sharing:
            journal = await sharing.open_journal(redactor.value)
        else:
            stack.enter_context(workspace.held())
            journal = Journal(local_journal(workspace), workspace.log, clock, redactor.value)
        stack.push_async_callback(journal.close)
        await fail_closed_after_loss(journal, workspace)
        dispatcher = Dispatcher(journal, redactor.text)

        async def home(platform: str, user: str) -> Outgoing:
            return home_of(platform, user, graph, directory, approvals)

        changes = Changes(journal, redactor.text, config.changes.production)
        connections = Connections(environment, config, dispatcher, stack)
        connections.connect(journal, changes, lambda platform: catch_ups[platform].soon(), home)
        platforms, tracker, host = connections.platforms, connections.tracker, connections.code_host
        toolbox, model, fixer = (
            connections.toolbox(workspace),
            connections.model(),
            connections.fixer(workspace, journal),
        )
        telemetry = connections.telemetry()
        library, pages_read = open_library(workspace, config, environment, mirror=mirror), asyncio.Event()

        async def deployed(service: str) -> dict[str, str]:
            await pages_read.wait()  # Notes say where services are.
            return await deploys.heads(service)

        code = FreshCode(library, deployed, clock.patience)
        changes.on_change.append(code.expire)
        stack.push_async_callback(code.close)
        if fetch:
            code.refresh()  # While the pages are read.
        graph = await (
            sharing.open_graph() if sharing else Graph.open(workspace.root, clock, shelf=JournalShelf(journal))
        )
        if not sharing:
            stack.push_async_callback(graph.close)
        index = graph.index
        deploys = Deploys(changes, ServiceMap(index, config.services), library)
        pages_read.set()

        # What may happen, and the way out.
        surfaces, directory = Surfaces(platforms, journal), Directory(graph, config, platforms)
        connections.terminal.require_person = lambda name: directory.person(name) or index.require(name, Kind.PERSON)
        privacy = Privacy(graph.private, journal, surfaces)
        permits, budgets = Permits(config, directory, privacy), Budgets(journal, config.budget)
        approvals = Approvals(journal, dispatcher, directory, timedelta(hours=config.approvals.hours))
        outbox = Outbox(
            platforms, journal, dispatcher, surfaces, directory, permits, privacy, redactor, config.slack.shadow
        )
        notices = Notices(outbox, journal, dispatcher, directory, redactor)
        pages, requests = Pages(graph), ApprovalRequests(approvals, outbox, surfaces, directory, privacy)

        # The trade.
        recovery = Recovery(telemetry.metrics, clock.patience) if telemetry.metrics else None
        chasing = Chasing(index, Deadlines(config.severities))
        storms = Storms(journal, index, lambda: timers.reconsider(), recovery)
        people = People(index, directory, pages, approvals, notices, redactor)
        bookkeepers: list[Bookkeeper] = [Intake(graph, surfaces, directory, people, chasing).receive]
        if host:
            bookkeepers.append(PullNews(graph, directory, host, dispatcher, config.github.review == "always").receive)
        inquiry, live_fixes = Inquiry(deploys, clock), LiveFixes(deploys, code, graph, host, journal, dispatcher)
        sources = {source.name: (source, test) for source, test in sources_of(workspace, config)}
        fixes = Fixes(fixer, host, sources, config.github.repositories, outbox, surfaces) if fixer and host else None

        def reconsider() -> None:
            timers.reconsider()

        pager, severities = connections.pager(), config.severities
        responses = Responses(journal, dispatcher, graph, pages, severities, reconsider)
        statuses = StatusMessages(journal, graph, surfaces, outbox, pages, responses, reconsider)
        callouts = Callouts(outbox, surfaces, directory, pages, statuses)
        hand_overs = HandOvers(journal, graph, statuses, callouts, pages)
        rungs = Rungs(index, directory, deploys.services, pager, config.admins)
        answers = PageAnswers(pager, responses)
        ladder = Ladder(
            journal, index, directory, responses, rungs, answers, callouts, outbox, notices, pages, severities
        )
        must_hear = MustHear(journal, index, directory, responses, callouts, notices, severities)
        pace = Pace(index, statuses, responses, pages, dispatcher)
        endings, own_links = Endings(journal, index), OwnLinks(index, surfaces, connections.link_readers)
        graph.on_change.append(endings.look)
        stack.push_async_callback(endings.close)
        timeline = Timeline(graph, changes, storms)
        postmortems = Postmortems(graph, journal, endings, timeline, own_links, pages, outbox, surfaces, dispatcher)

        # The brain. A family of tools is offered if what it uses is set up.
        references, diffs = References(graph, code, surfaces, tracker), Diffs(host, surfaces, graph, redactor)
        has_changes = bool(config.repos or environment.changes)
        investigation = Investigation(
            index, Surveyor(telemetry, redactor, clock.patience), inquiry if has_changes else None, clock
        )
        first_look = FirstLook(graph, investigation, outbox, surfaces, bool(model))
        key, progress = missing_key(config.model.provider, connections.environment), Progress(outbox, surfaces, clock)
        thinking = Thinking(model, key, budgets, first_look, progress, notices, journal, config.turns.seconds)
        outreach = Outreach(outbox, surfaces, directory, graph, chasing)
        second, second_provider = config.model.second, config.model.second_provider or config.model.provider
        has_agent = bool(config.fix and config.fix.agent)
        attachments = Attachments(surfaces, redactor)
        families: list[Family | None] = [
            PageTools(graph, postmortems),
            SearchTools(graph, tracker, surfaces, directory, people),
            TaskTools(graph, surfaces),
            CommitmentTools(chasing, directory),
            CodeTools(code, deploys, index, redactor, diffs) if config.repos else None,
            ChangeTools(inquiry) if has_changes else None,
            TelemetryTools(telemetry, clock, redactor),
            outreach,
            ConversationTools(surfaces, directory, graph, redactor) if connections.remote else None,
            AttachmentTools(attachments) if connections.remote else None,
            IssueTools(tracker, surfaces, directory, index) if tracker else None,
            IncidentTools(
                index,
                responses,
                statuses,
                hand_overs,
                surfaces,
                directory,
                permits,
                approvals,
                requests,
                dispatcher,
                postmortems,
            )
            if platforms.chats
            else None,
            PagingTools(pager, directory, index, responses) if pager else None,
            OverviewTools(graph),
            CustomerTools(status_page, outbox, graph) if (status_page := connections.status_page()) else None,
            ReviewTools(host, diffs, surfaces, graph) if host and config.repos else None,
            FixTools(fixes, has_agent, code, graph, journal, dispatcher, redactor) if fixes else None,
            OpinionTools(second, second_provider, thinking, permits, references, diffs, redactor) if second else None,
            Silence(),
            McpTools(toolbox),
        ]
        editor = Editor(graph, pages, permits, directory, references, attributes_decisions=bool(host))
        tools = Tools(list(filter(None, families)), outbox, editor, approvals, requests, journal, dispatcher, redactor)
        first_turns = FirstTurns(journal, statuses)
        declaring = Declaring(
            index,
            journal,
            first_turns,
            pages,
            outbox,
            notices,
            surfaces,
            privacy,
            directory,
            Responders(index, directory, deploys.services, platforms, pager),
            responses,
            statuses,
            platforms,
            tracker,
            config.severities,
            config.declaring.announce,
            config.alerts.channel,
        )
        bookkeepers.append(first_turns.receive)
        presenter = Presenter(bookkeepers, pages, attachments, directory, redactor)
        prompt = partial(prompt_for, config.model, workspace, tools)
        desk = Desk(
            presenter,
            Earlier(surfaces, attachments, directory, dispatcher, redactor),
            Briefing(investigation, graph, redactor),
            prompt,
            graph,
            code,
            storms,
            surfaces,
            directory,
            redactor,
            permits,
            clock,
        )
        loop = partial(Loop, desk, thinking, tools, references, config.turns)
        marks = partial(marks_of, changes)
        charts, evidence = Charts(outbox, surfaces, journal, marks), EvidenceStore(journal, marks, redactor)
        replies = Replies(outbox, notices, surfaces, directory, permits, pages, index, charts, evidence)
        brain = Brain(StoredCalls(tools, requests, surfaces), loop, replies, surfaces, directory, privacy)

        # What wakes it, and what code answers alone.
        slash = SlashCommands(graph, dispatcher, pages, notices, surfaces, directory, people, responses, hand_overs)
        commands = Commands(
            journal, dispatcher, graph, notices, surfaces, directory, approvals, budgets, workspace.log, slash
        )
        fix_jobs = FixJobs(fixes, index, directory, pages, dispatcher, clock)
        chores: list[Chore] = [responses, pace, statuses, hand_overs, must_hear, ladder, answers, postmortems]
        followed = FollowedIssues(tracker, graph, journal, directory, pages, reconsider) if tracker else None
        chores += [followed] if followed else []
        if tracker and config.approvals.rule(ActKind.EDIT_ISSUE) == "allow":  # Nobody is asked about a chore.
            chores.append(ActionItems(tracker, index, journal, directory, outbox, pages, notices))
        by_code: dict[Intent, Run] = {
            Intent.CHORE: Chores(chores, reconsider).run,
            Intent.COMMAND: commands.run,
            Intent.DECLARATION: declaring.run,
            Intent.DEPARTURE: people.see_off,
            Intent.FIX: fix_jobs.run,
            Intent.NOTICE: notices.give_late,
        }
        turns = Turns(by_code, brain.run, outbox, notices, surfaces, config.guests, privacy)
        router = Router(
            index,
            journal,
            dispatcher,
            platforms,
            surfaces,
            directory,
            outbox,
            notices,
            redactor,
            storms,
            chasing,
            privacy,
            ladder,
            config.guests,
            config.slack.watch,
            [followed.hear] if followed else [],
        )
        weekly = [Schedule(config.overview)] if config.overview else []
        timers: Timers = Timers(
            journal,
            dispatcher,
            [*map(SeeingAll, (WithinLimit(chasing, journal), *chores, first_turns)), approvals, storms, *weekly],
        )
        graph.on_change.append(timers.reconsider)
        catch_ups: dict[str, CatchUp] = {
            name: CatchUp(
                platforms.all[name],
                journal,
                dispatcher,
                graph,
                polling=name in connections.polled,
                unbound=followed.surfaces if followed else tuple,
            )
            for name in connections.remote
        }
        stack.push_async_callback(dispatcher.drain, DRAIN_SECONDS)
        start = partial(dispatcher.start, router, turns, workers=config.turns.workers)
        yield App(
            workspace=workspace,
            config=config,
            journal=journal,
            dispatcher=dispatcher,
            graph=graph,
            code=code,
            changes=changes,
            inquiry=inquiry,
            live_fixes=live_fixes,
            timeline=timeline,
            evidence=evidence,
            model=model,
            fixer=fixer,
            directory=directory,
            approvals=approvals,
            outbox=outbox,
            notices=notices,
            connections=connections,
            toolbox=toolbox,
            timers=timers,
            catch_ups=catch_ups,
            start_dispatch=start,
        )

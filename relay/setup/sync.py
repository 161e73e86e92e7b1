"""`relay sync`: drafting and refreshing the team pages."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field

from relay.core.clock import Clock
from relay.core.errors import RelayError, Transient
from relay.core.messages import Profile
from relay.core.retry import retrying
from relay.engine.store.address import Address
from relay.graph import ID_KEYS, Graph, Kind, page_name
from relay.graph.changes import draft
from relay.graph.names import new_path
from relay.graph.problems import wait_for
from relay.graph.repository import Repository
from relay.graph.store import Edit, Store
from relay.setup.connections import open_library, open_linear, open_slack
from relay.setup.drafts import Drafted, Memory, new_page, refreshed
from relay.setup.evidence import Evidence, evidence_of
from relay.setup.roster import Choose, Doubt, Person, Roster, sources_of
from relay.setup.writing import write_pages
from relay.workspace import Workspace
from relay.workspace.config import Config, load_config
from relay.workspace.environment import Environment

RETRY_SECONDS = 90
MOST_RATE_LIMITS = 60


@dataclass
class Sources:
    accounts: list[list[Profile]] = field(default_factory=list)
    """Each connected platform's members."""
    repositories: list[Evidence] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@dataclass
class Outcome:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    left_to_server: bool = False


async def read_sources(
    workspace: Workspace, environment: Environment, progress: Callable[[str, int, int], None]
) -> Sources:
    """`progress` is told what is being read, how many steps are done, and how many there are."""
    config, sources, done = load_config(workspace.config), Sources(), itertools.count()
    total = environment.slack + environment.linear + 2 * len(config.repos)
    if not total:
        raise RelayError("There is nothing to read: set the secrets for Slack or Linear, or add a repository.")
    # A platform that fails ends the sync: without it, its people would be drafted from lesser sources.
    if environment.slack:
        progress("Slack's members", next(done), total)
        async with open_slack(environment) as slack:
            sources.accounts.append(await _everyone(slack.users))
    if environment.linear:
        progress("Linear's members", next(done), total)
        async with open_linear(environment) as linear:
            sources.accounts.append(await retrying(lambda _: linear.users(), within=RETRY_SECONDS))
    with open_library(workspace, config, environment) as library:
        progress("the repositories", next(done), total)
        sources.problems += [f"{name}: {problem}" for name, problem in (await library.refresh()).items()]
        for number, tree in enumerate(library.at(library.heads()).trees):
            progress(f"the history of {tree.name}", total - len(config.repos) + number, total)
            try:
                sources.repositories.append(await evidence_of(tree))
            except RelayError as error:
                sources.problems.append(f"{tree.name}: {error}")
    return sources


async def sync(
    workspace: Workspace, sources: Sources, choose: Choose, clock: Clock, database: Address | None = None
) -> Outcome:
    memory_file, outcome = workspace.sync_memory, Outcome(problems=list(sources.problems))
    memory, store = Memory.load(memory_file, database), Store(Repository(workspace.root, clock))
    graph = await Graph.open(workspace.root, clock, read_only=True)
    try:
        wait_for(await graph.conflicts())
        roster = Roster(graph.index.entries(Kind.PERSON), _remembering(choose, memory, outcome))
        for profiles in sources.accounts:
            roster.add_accounts(profiles)
        for evidence in sources.repositories:
            # Where a platform says who is on the team, other authors have left or are outside contributors.
            roster.add_repository(evidence, newcomers=not sources.accounts)
        outcome.strangers = sorted(set(roster.strangers))
        read = {source for evidence in sources.repositories for source in sources_of(evidence.repository)}
        edits: dict[str, Edit] = {}
        for name, person in _pages(roster, graph, memory, load_config(workspace.config)):
            try:
                if person.page:
                    page = await graph.read(name)
                    path, last = page.entry.path, memory.pages.get(name, Drafted())
                    operations, drafted = refreshed(person, page, last, read)
                else:
                    path, (operations, drafted) = new_path(Kind.PERSON, name), new_page(person)
                if operations:
                    edits[path] = draft(store.files, path, operations)[1]
                    (outcome.updated if person.page else outcome.created).append(name)
                memory.pages[name] = drafted
            except RelayError as error:
                outcome.problems.append(f"{name}: {error}")
    finally:
        await graph.close()
    if edits:
        subject = f"Sync {len(edits)} team page{'s' * (len(edits) > 1)}"
        outcome.left_to_server = await asyncio.to_thread(write_pages, workspace, store, edits, "sync", subject)
    memory.save(memory_file, database)
    return outcome


def _remembering(choose: Choose, memory: Memory, outcome: Outcome) -> Choose:
    def remembered(doubt: Doubt) -> Person | bool:
        answer = memory.answers.get(doubt.key)
        earlier = next((person for person in doubt.candidates if person.label == answer), answer == "")
        choice = earlier or choose(doubt)
        if choice:
            memory.answers[doubt.key] = choice.label if isinstance(choice, Person) else ""
        else:
            outcome.doubts.append(doubt)
        return choice

    return remembered


def _pages(roster: Roster, graph: Graph, memory: Memory, config: Config) -> Iterator[tuple[str, Person]]:
    """Each person with their page's name, apart from those whose drafted page someone deleted."""
    gone = {name: drafted.fields for name, drafted in memory.pages.items() if not graph.index.get(name)}
    unwanted = {(key, value) for fields in gone.values() for key, value in fields.items() if key in ID_KEYS}
    # Anyone can change their display name, so it must never earn the page name of an admin or approver.
    trusted = config.named
    taken = {page_name(name.rpartition("/")[2].removesuffix(".md")) for name in trusted} | gone.keys()
    for person in roster.people:
        if person.page:
            yield person.page, person
        elif unwanted.isdisjoint(person.ids.items()):
            wanted = page_name(person.name)
            names = itertools.chain([wanted], (f"{wanted[:50].rstrip('-')}-{number}" for number in itertools.count(2)))
            taken.add(name := next(name for name in names if name not in taken and not graph.index.get(name)))
            yield name, person


async def _everyone(users: Callable[[], Awaitable[list[Profile]]]) -> list[Profile]:
    """A large workspace meets the rate limit many times, and each try goes on where the last one stopped."""
    for _ in range(MOST_RATE_LIMITS):
        try:
            return await retrying(lambda _: users(), within=RETRY_SECONDS)
        except Transient as error:
            if error.retry_after is None:
                raise
            await asyncio.sleep(error.retry_after)
    return await users()

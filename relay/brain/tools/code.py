"""Reading the repositories."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import Field

from relay.brain.calls.call import Call
from relay.brain.calls.tool import Tool
from relay.brain.desk.code_notes import commit_row, owners_note, ranges_of
from relay.brain.tools.diffs import Diffs
from relay.code import Commit, Snapshot, Tree
from relay.code.fresh import FreshCode
from relay.code.tree import Lines, clean
from relay.core import limits
from relay.core.citations import Citation
from relay.core.errors import RelayError
from relay.graph.index import Index
from relay.incident.changes.deploys import Deploy, Deploys, to_read
from relay.incident.changes.wording import reach_note, reading_note
from relay.policy.redaction import Redactor

LINE_CHARS, MOST_LINES = 400, 2000


@dataclass(frozen=True)
class CodeTools:
    code: FreshCode
    deploys: Deploys
    index: Index
    redactor: Redactor
    diffs: Diffs

    def tools(self) -> Sequence[type[Tool]]:
        return [Locate, SearchCode, ReadCode, CodeHistory]

    async def find(self, call: Call, path: str) -> tuple[Tree, str, Deploy | None]:
        """In the revision that the path's service runs. What is not deployed yet is found on the branch."""
        try:
            tree, inner = await self.code.at(call.work.outlook.heads).find(path)
        except RelayError:
            tree, inner = await self.code.at({}).find(path)
        deploy = to_read(await self.deploys.running(), tree.name, path=inner)
        branch = self.branch(tree)
        if not deploy:
            return tree, inner, None
        [running] = self.code.at({tree.name: deploy.commit or branch.commit}).trees
        only_on_branch = await asyncio.to_thread(lambda: not running.has(inner) and branch.has(inner))
        return branch if only_on_branch else running, inner, deploy

    def branch(self, tree: Tree) -> Tree:
        return next(each for each in self.deploys.branches() if each.name == tree.name)

    async def revisions(self, trees: Iterable[Tree]) -> list[str]:
        """Which revision each is, where there are deploys to tell it from."""
        running, notes = await self.deploys.running(), []
        for tree in dict.fromkeys(trees):
            exact = [deploy for deploy in running if deploy.commit == tree.commit]
            notes.append(reading_note(tree, to_read(exact, tree.name) or to_read(running, tree.name)))
        return list(filter(None, notes))

    async def log(self, tree: Tree, deploy: Deploy | None, path: str, lines: Lines | None = None) -> list[str]:
        if not (deploy and deploy.commit):
            return [*map(_row, await tree.log(path, lines))]
        waiting = await self.branch(tree).log_since(deploy.commit, path)
        live = await tree.log(path, lines) if tree.commit == deploy.commit else []
        return [*(f"{_row(commit)} (NOT deployed)" for commit in waiting), *map(_row, live)]


def _row(commit: Commit) -> str:
    return commit_row(commit, "%Y-%m-%d %H:%M UTC")


def _shown(call: Call, rows: list[tuple[str, Citation]]) -> list[str]:
    """As many rows as fit in a result. Only those count as read."""
    room, shown = limits.TOOL_OUTPUT_CHARS - 1000, []
    reads = call.effects.reads
    for text, line in rows:
        text = text if len(text) <= LINE_CHARS else f"{text[:LINE_CHARS]}…"
        if (room := room - len(text) - 1) < 0:
            break
        shown.append(text)
        if reads and (reads[-1].path, reads[-1].end + 1) == (line.path, line.start):
            line = Citation(line.path, reads.pop().start, line.end, line.commit)
        reads.append(line)
    return shown


class Locate(Tool):
    """Start here for any fault. From a report, stack trace, log line or alert to the likely files and lines. These
    are leads: read them before you conclude."""

    report: str = Field(description="The report's own words, plus terms that the code might use")

    async def run(self, call: Call, uses: CodeTools) -> str:
        code = uses.code.at(call.work.outlook.heads)
        files = await code.locate(self.report, 8)
        rows = [f"- {code.label(file.tree, file.path)}{ranges_of(file)}: {'; '.join(file.why)}" for file in files]
        rows += await uses.revisions(file.tree for file in files)
        return "\n".join(rows) or "Nothing matches. Try search_code, or list folders with read_code."


class SearchCode(Tool):
    """Find the lines that contain a text, in all repositories."""

    pattern: str
    path: str = Field(default="", description="A folder, file or glob")
    regex: bool = False

    async def run(self, call: Call, uses: CodeTools) -> str:
        code, rows = uses.code.at(call.work.outlook.heads), []
        matches = await code.search(self.pattern, path=self.path, regex=self.regex)
        for match in matches.items:
            line = Citation(code.label(match.tree, match.path), match.line, match.line, match.tree.commit)
            rows.append((f"{line.place}: {uses.redactor.text(match.text.strip())}", line))
        shown = _shown(call, rows)
        more = ["There are more: narrow the pattern or the path."] if matches.more or len(shown) < len(rows) else []
        found = "\n".join(shown + more) or "No line matches. Try a shorter pattern, regex, or locate."
        found = "\n".join([found, *await uses.revisions([match.tree for match in matches.items] or code.trees)])
        named = [f"{code.label(each.tree, each.path)[-120:]} ({each.why})" for each in matches.skipped[:4]]
        return found + (f"\nSkipped {len(matches.skipped)} file(s), such as {'; '.join(named)}." if named else "")


class ReadCode(Tool):
    """Read a file as deployed, with line numbers, or list a folder. You may only cite lines that you have read."""

    path: str
    start: int = 1
    end: int = 0
    symbol: str = Field(default="", description="A function or class; then path may be empty")
    commit: str = ""

    async def run(self, call: Call, uses: CodeTools) -> str:
        code = uses.code.at(call.work.outlook.heads)
        path, others = self.path, list[str]()
        if self.symbol and not path.strip("./"):
            if not (defined := await code.definitions(self.symbol)):
                raise RelayError(f"No definition of {self.symbol} was found. Try search_code.")
            path, *others = dict.fromkeys(code.label(tree, definition.path) for tree, definition in defined)
        if path.strip("./") == "" and len(code.names) > 1:
            return "\n".join(f"{name}/" for name in code.names)
        tree, path, deploy = await uses.find(call, path)
        if self.commit:
            if not (commit := await tree.resolve(self.commit)):
                raise RelayError(f"{tree.name} has no commit {self.commit}. Find it with code_history.")
            [tree] = uses.code.at({tree.name: commit}).trees
        notes = [f"Read at {tree.commit[:10]}." if self.commit else reading_note(tree, deploy)]
        notes += [f"Also defined in {', '.join(others)}."] if others else []
        if await tree.is_folder(path):
            if self.symbol:
                raise RelayError(f"{self.path} is a folder: give a file, or leave the path out.")
            return "\n".join(filter(None, [*await tree.list(path), *notes]))
        return "\n".join(filter(None, [await self._file(call, uses, tree, path, code.label(tree, path)), *notes]))

    async def _file(self, call: Call, uses: CodeTools, tree: Tree, path: str, label: str) -> str:
        # Redacted whole, since a range could begin in the middle of a private key.
        lines = uses.redactor.text("\n".join(await tree.read(path))).split("\n")
        spans = [(self.start, self.end or len(lines))]
        if self.symbol:
            spans = [(definition.start, definition.end) for definition in await tree.symbol(path, self.symbol)]
        wanted = {n for start, end in spans for n in range(max(start, 1), min(end, len(lines)) + 1)}
        if not (numbers := sorted(wanted)[:MOST_LINES]):
            raise RelayError(f"{label} has {len(lines)} lines: give a start and an end within them.")
        shown = _shown(call, [(f"{n} {lines[n - 1]}", Citation(label, n, n, tree.commit)) for n in numbers])
        return "\n".join([f"{label}, lines {numbers[0]}-{numbers[len(shown) - 1]} of {len(lines)}", *shown])


class CodeHistory(Tool):
    """What changed, and who owns it. For a path: its recent commits, CODEOWNERS and recent authors; with start and
    end, also who last changed each line. For a commit: its diff, of a path or glob if given."""

    path: str = ""
    start: int = 0
    end: int = 0
    commit: str = ""

    async def run(self, call: Call, uses: CodeTools) -> str:
        code = uses.code.at(call.work.outlook.heads)
        if ":" in self.commit:
            return await uses.diffs.show(call.work, self.commit, self.path, self.start)
        if self.commit:
            return await self._diff(code, uses.deploys)
        if not self.path.strip("./"):
            running, rows = await uses.deploys.running(), []
            for tree in code.trees:
                deploy = to_read(running, tree.name)
                [tree] = uses.code.at({tree.name: deploy.commit}).trees if deploy and deploy.commit else [tree]
                rows += [f"{tree.name}:", *await uses.log(tree, deploy, ""), reading_note(tree, deploy)]
            return "\n".join(filter(None, rows))
        tree, path, deploy = await uses.find(call, self.path)
        lines = (self.start, self.end or self.start) if self.start else None
        rows = ["Recent commits:", *await uses.log(tree, deploy, path, lines)]
        if tree.has(path):
            rows.append(f"Owners: {owners_note(await tree.owners(path, lines), uses.index)}")
        for run in await tree.blame(path, lines) if lines else ():
            rows.append(f"Lines {run.start}-{run.end}: {run.commit.sha[:10]} {run.commit.author}")
        return "\n".join(filter(None, [*rows, reading_note(tree, deploy)]))

    async def _diff(self, code: Snapshot, deploys: Deploys) -> str:
        if not (found := await code.commit(self.commit)):
            raise RelayError(f"There is no commit {self.commit}. Give a path to list its commits.")
        tree, commit = found
        # Not `find`: the path may be a glob, or a file that only this commit has.
        first, _, rest = clean(self.path).partition("/")
        prefixed = first == tree.name and (len(code.trees) > 1 or not await tree.is_folder(first))
        diff = await tree.diff(commit.sha, rest if prefixed else self.path)
        reach = await deploys.reach(tree, commit.sha, await deploys.running())
        return "\n".join(filter(None, [reach_note(reach), diff]))

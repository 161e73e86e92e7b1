"""Reading the repositories."""

from collections.abc import Sequence
from dataclasses import dataclass

from relay.brain.desk.code_notes import commit_row, owners_note, ranges_of
from relay.brain.tools.call import Call
from relay.brain.tools.diffs import Diffs
from relay.brain.tools.tool import Tool
from relay.code.fresh import FreshCode
from relay.core import limits
from relay.core.citations import Citation
from relay.core.errors import RelayError
from relay.graph.index import Index
from relay.policy.redaction import Redactor

LINE_CHARS = 400


@dataclass(frozen=True)
class CodeTools:
    code: FreshCode
    index: Index
    redactor: Redactor
    diffs: Diffs

    def tools(self) -> Sequence[type[Tool]]:
        return [Locate, SearchCode, ReadCode, CodeHistory]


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

    report: str
    """The report's own words, plus terms that the code might use"""

    async def run(self, call: Call, uses: CodeTools) -> str:
        code = uses.code.at(call.work.outlook.heads)
        rows = [
            f"- {code.label(found.tree, found.path)}{ranges_of(found)}: {'; '.join(found.why)}"
            for found in await code.locate(self.report, 8)
        ]
        return "\n".join(rows) or "Nothing matches. Try search_code, or list folders with read_code."


class SearchCode(Tool):
    """Find the lines that contain a text, in all repositories."""

    pattern: str
    path: str = ""
    """A folder, file or glob"""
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
        named = [f"{code.label(each.tree, each.path)[-120:]} ({each.why})" for each in matches.skipped[:4]]
        return found + (f"\nSkipped {len(matches.skipped)} file(s), such as {'; '.join(named)}." if named else "")


class ReadCode(Tool):
    """Read a file, with line numbers, or list a folder. You may only cite lines that you have read."""

    path: str
    start: int = 1
    end: int = 0

    async def run(self, call: Call, uses: CodeTools) -> str:
        code = uses.code.at(call.work.outlook.heads)
        if self.path.strip("./") == "" and len(code.names) > 1:
            return "\n".join(f"{name}/" for name in code.names)
        tree, path = await code.find(self.path)
        if await tree.is_folder(path):
            return "\n".join(await tree.list(path))
        # Redacted whole, since a range could begin in the middle of a private key.
        lines = uses.redactor.text("\n".join(await tree.read(path))).split("\n")
        label, start, end = code.label(tree, path), max(self.start, 1), min(self.end or len(lines), len(lines))
        if start > end:
            raise RelayError(f"{label} has {len(lines)} lines: give a start and an end within them.")
        numbers = range(start, min(end, start + 2000) + 1)
        shown = _shown(call, [(f"{n} {lines[n - 1]}", Citation(label, n, n, tree.commit)) for n in numbers])
        return "\n".join([f"{label}, lines {start}-{start + len(shown) - 1} of {len(lines)}", *shown])


class CodeHistory(Tool):
    """What changed, and who owns it. For a path: its recent commits, CODEOWNERS and recent authors; with start and
    end, also who last changed each line. For a commit: its diff."""

    path: str = ""
    start: int = 0
    end: int = 0
    commit: str = ""

    async def run(self, call: Call, uses: CodeTools) -> str:
        code = uses.code.at(call.work.outlook.heads)
        if ":" in self.commit:
            return await uses.diffs.show(call.work, self.commit, self.path, self.start)
        if self.commit:
            if not (found := await code.commit(self.commit)):
                raise RelayError(f"There is no commit {self.commit}. Give a path to list its commits.")
            return await found[0].diff(found[1].sha, self.path and (await code.find(self.path))[1])
        if not self.path.strip("./"):
            logs = [(tree.name, await tree.log()) for tree in code.trees]
            return "\n".join(f"{name}:\n" + "\n".join(map(commit_row, log)) for name, log in logs)
        tree, path = await code.find(self.path)
        lines = (self.start, self.end or self.start) if self.start else None
        rows = ["Recent commits:", *map(commit_row, await tree.log(path, lines))]
        if tree.has(path):
            rows.append(f"Owners: {owners_note(await tree.owners(path, lines), uses.index)}")
        for run in await tree.blame(path, lines) if lines else ():
            rows.append(f"Lines {run.start}-{run.end}: {run.commit.sha[:10]} {run.commit.author}")
        return "\n".join(rows)

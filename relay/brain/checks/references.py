"""Checks on a message before it is sent: the code, commits, issues and people that it names must be real."""

import re
from dataclasses import dataclass, field

from relay.brain.checks.claims import unbacked
from relay.brain.work import Work
from relay.code.fresh import FreshCode
from relay.code.tree import Tree
from relay.core.citations import Citation, citation_pattern, recorded_in
from relay.core.errors import RelayError, Transient
from relay.core.issues import Tracker
from relay.core.links import LINK, MARKDOWN_LINK
from relay.core.text import literal
from relay.graph import Graph, Kind
from relay.policy.surfaces import Surfaces

_OTHER_REFERENCE = (
    rf"(?P<page>{LINK.pattern})"
    r"|(?<![\w/-])(?P<issue>[A-Z][A-Z0-9]{0,9}-\d{1,9})(?![\w-])"
    r"|(?<![\w/@#.-])(?=[a-f]*\d)(?=\d*[a-f])(?P<hash>[0-9a-f]{7,40})(?![\w-])"
)
_MARKUP = (
    r"(?P<quoted>^ {0,3}(?P<fence>```+|~~~+)(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)|<?https?://\S+)"
    rf"|(?P<wrapped>{MARKDOWN_LINK.pattern}|`(?P<code>[^`\n]{{1,500}})`)"
)
_SOURCE_FILE = re.compile(
    r"\.(py|[jt]sx?|mjs|vue|go|java|kt|scala|rb|rs|[ch]|cc|cpp|cs|php|swift|exs?|sh|sql|tf|ya?ml|toml|json|html|css|md)$"
)
MOST_ISSUES_LOOKED_UP = 20


@dataclass(frozen=True)
class Checked:
    text: str
    """With links for what is real, and a mark on what is not."""
    problems: list[str]

    @property
    def objection(self) -> str:
        return "\n".join(f"- {problem}" for problem in self.problems)


@dataclass(frozen=True)
class _Verdict:
    text: str
    url: str | None = None
    problem: str = ""


@dataclass(frozen=True)
class References:
    graph: Graph
    code: FreshCode
    surfaces: Surfaces
    tracker: Tracker | None

    async def check(self, work: Work, markdown: str, task: str = "") -> Checked:
        return await _Checker(self, work, await self.evidence(work, task)).check(markdown)

    async def check_reply(self, work: Work, markdown: str) -> Checked:
        claims = await unbacked(self.graph, work, markdown)
        for end, _ in reversed(claims):
            markdown = f"{markdown[:end]} (unverified){markdown[end:]}"
        checked = await self.check(work, markdown)
        return Checked(checked.text, [*dict.fromkeys(objection for _, objection in claims), *checked.problems])

    async def evidence(self, work: Work, task: str) -> list[Citation]:
        """The code read in this turn, then what its tasks record as read."""
        found = list(work.effects.reads)
        for name in dict.fromkeys(filter(None, (work.turn.task, task, *work.effects.tasks))):
            if (entry := self.graph.index.get(name)) and entry.kind is Kind.TASK:
                found += sorted(recorded_in((await self.graph.read(name)).text), key=str)
        return found

    async def file_of(self, work: Work, read: Citation) -> tuple[Tree, str]:
        """At the commit where it was read."""
        tree, path = await self.code.at(work.outlook.heads).find(read.path)
        if not tree.commit.startswith(read.commit):
            if not (found := await self.code.at({tree.name: tree.commit}).commit(read.commit)):
                raise RelayError(f"{read} was recorded at a commit that is gone: read it again.")
            [tree] = self.code.at({tree.name: found[1].sha}).trees
        return tree, path


@dataclass
class _Checker:
    known: References
    work: Work
    evidence: list[Citation]
    issues: dict[str, _Verdict] = field(default_factory=dict)

    async def check(self, markdown: str) -> Checked:
        pieces, problems, position = [], [], 0
        citation = citation_pattern(markdown, self.evidence).pattern
        reference = re.compile(f"(?P<citation>{citation})|{_OTHER_REFERENCE}")
        for token in re.finditer(f"{_MARKUP}|{reference.pattern}", markdown, re.MULTILINE):
            if token["quoted"]:
                continue
            inner = token["link_text"] or token["code"] or token[0]
            matches = [match for match in reference.finditer(inner) if not (token["code"] and match["page"])]
            before = markdown[max(token.start() - 12, 0) : token.start()]
            verdicts = [await self._verdict(match, before) for match in matches]
            failed = [verdict.problem for verdict in verdicts if verdict.problem]
            if failed:
                text = f"{token[0]} (unverified)"
            elif (
                len(matches) == 1 and matches[0][0] == inner.strip("`") and (verdicts[0].url or not token["link_text"])
            ):
                text = verdicts[0].text
                text = f"`{text}`" if token["code"] else literal(text) if verdicts[0].url else text
                text = f"[{text}]({verdicts[0].url})" if verdicts[0].url else text
            else:
                continue
            pieces += [markdown[position : token.start()], text]
            problems += failed
            position = token.end()
        return Checked("".join(pieces) + markdown[position:], list(dict.fromkeys(problems)))

    async def _verdict(self, match: re.Match[str], before: str) -> _Verdict:
        if match["citation"]:
            return await self._citation(Citation.of(match), match[0])
        if match["issue"]:
            if match[0] not in self.issues:
                self.issues[match[0]] = await self._issue(match[0])
            return self.issues[match[0]]
        if match["hash"]:
            return await self._commit(match[0], called_a_commit="commit" in before.lower())
        try:
            self.known.graph.index.require(match["target"])
        except RelayError as error:
            return _Verdict(match[0], problem=str(error))
        return _Verdict(match[0])

    async def _citation(self, cited: Citation, written: str) -> _Verdict:
        if read := cited.among(self.evidence):
            try:
                return await self._permalink(read)
            except RelayError:
                return _Verdict(written, problem=f"{written} was recorded at a commit that is gone: read it again.")
        # A host and its port look the same as a file and its line.
        if _SOURCE_FILE.search(cited.path) or await self._is_file(cited.path):
            return _Verdict(written, problem=f"You have not read {written}: read those lines, or correct the citation.")
        return _Verdict(written)

    async def _permalink(self, read: Citation) -> _Verdict:
        tree, path = await self.known.file_of(self.work, read)
        url = tree.permalink(path, read.start, read.end)
        return _Verdict(read.place if url else str(read), url)

    async def _is_file(self, path: str) -> bool:
        if path.isdigit():
            return False
        try:
            tree, inner = await self.known.code.at(self.work.outlook.heads).find(path)
        except RelayError:
            return False
        return inner in tree.entries

    async def _issue(self, key: str) -> _Verdict:
        if not (tracker := self.known.tracker):
            return _Verdict(key)
        try:
            if key.partition("-")[0] not in await tracker.team_keys():
                return _Verdict(key)
            if len(self.issues) < MOST_ISSUES_LOOKED_UP and (issue := await tracker.issue(key)):
                # An issue's address spells out its title.
                readable = self.work.may_read(await self.known.surfaces.place(issue.surface))
                return _Verdict(key, issue.url if readable else None)
        except (RelayError, Transient):
            pass
        else:
            if len(self.issues) < MOST_ISSUES_LOOKED_UP:
                return _Verdict(key, problem=f"There is no issue {key}.")
        # Without the tracker's word, the issue must at least be one that the model did not make up.
        return _Verdict(
            key, problem="" if self._was_given(key) else f"{key} could not be looked up in {tracker.name.capitalize()}."
        )

    async def _commit(self, sha: str, *, called_a_commit: bool) -> _Verdict:
        if found := await self.known.code.at(self.work.outlook.heads).commit(sha):
            return _Verdict(sha, found[1].url)
        # Trace ids and the like are hexadecimal too.
        innocent = not called_a_commit and self._was_given(sha)
        return _Verdict(sha, problem="" if innocent else f"There is no commit {sha}.")

    def _was_given(self, text: str) -> bool:
        return any(text in seen for seen in self.work.seen)

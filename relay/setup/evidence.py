"""What a repository says about who works on what."""

import asyncio
import re
from collections import Counter
from dataclasses import dataclass, field

from relay.code import Tree
from relay.code.objects import decode
from relay.code.owners import RECENT, recent_authors, rules_in

MOST_COMMITS = 5_000
_GITHUB_ADDRESS = re.compile(r"(?:\d+\+)?([\w-]+)@users\.noreply\.github\.com", re.IGNORECASE)


@dataclass
class Committer:
    name: str
    email: str
    login: str = ""
    """Known if they have committed with GitHub's private address."""
    commits: int = 0
    areas: Counter[str] = field(default_factory=Counter)
    """How many commits touched each folder, two levels deep."""


@dataclass(frozen=True)
class Evidence:
    repository: str
    committers: list[Committer]
    owners: dict[str, list[str]]
    """The CODEOWNERS patterns of each `@login` or e-mail address."""

    def is_regular(self, committer: Committer) -> bool:
        """One commit is what a passer-by leaves, unless they own code or nobody else has written any."""
        owns = {committer.email.casefold(), f"@{committer.login.casefold()}"} & set(map(str.casefold, self.owners))
        commits = sum(each.commits for each in self.committers if each.name == committer.name)
        return commits > 1 or bool(owns) or len(self.committers) == 1


async def evidence_of(tree: Tree) -> Evidence:
    return Evidence(tree.name, await _committers(tree), await _owners(tree))


async def _committers(tree: Tree) -> list[Committer]:
    """The people of the year before the latest commit, named as .mailmap has them."""
    commits = await tree.log(limit=MOST_COMMITS)
    recent = {c.sha: c for c in commits if c.email and commits[0].at - c.at <= RECENT and recent_authors([c])}
    options = (f"--max-count={MOST_COMMITS}", "--no-renames", "--name-only", "--format=%x00%H %ae")
    log = await asyncio.to_thread(tree.objects.run, "-c", "core.quotePath=false", "log", *options, tree.commit, "--")
    committers: dict[str, Committer] = {}
    for record in decode(log).split("\0")[1:]:
        header, *paths = record.split("\n")
        sha, _, unmapped_email = header.partition(" ")
        if commit := recent.get(sha):
            committer = committers.setdefault(commit.email.casefold(), Committer(commit.author, commit.email))
            committer.commits += 1
            committer.areas.update({area for path in paths if (area := "/".join(path.split("/")[:-1][:2]))})
            if private := _GITHUB_ADDRESS.fullmatch(unmapped_email):
                committer.login = committer.login or private[1]
    return list(committers.values())


def is_private_address(email: str) -> bool:
    return bool(_GITHUB_ADDRESS.fullmatch(email))


async def _owners(tree: Tree) -> dict[str, list[str]]:
    file, lines = await asyncio.to_thread(lambda: tree.codeowners)
    # Of two rules for one pattern in a section, the later wins.
    rules = {(rule.section, rule.pattern): rule.owners for rule in rules_in(file, lines) if rule.pattern[0] != "!"}
    owners: dict[str, list[str]] = {}
    for (_, pattern), named in rules.items():
        for owner in (owner.lower() for owner in named if "/" not in owner and not owner.startswith("@@")):
            if pattern not in owners.setdefault(owner, []):
                owners[owner].append(pattern)
    return owners

"""Commands that rank a repository's files and commits against a report. They need no workspace and no model."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import orjson
import typer

from relay.cli.lines import printable
from relay.cli.options import HERE, JsonOption
from relay.core.errors import RelayError

if TYPE_CHECKING:
    from relay.code import Findings, Suspect

app = typer.Typer()

EXPLAINED = 10

RepoOption = Annotated[Path, typer.Option(metavar="GIT_DIR", help="A git repository; it may be bare.")]
RevOption = Annotated[str | None, typer.Option(help="The revision that has the fault. Default: HEAD.")]
_SINCE = typer.Option(metavar="REV", help="The last revision known to be good.")


@app.command()
def locate(
    repo: RepoOption = HERE,
    rev: RevOption = None,
    since: Annotated[str | None, _SINCE] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many files.")] = 10,
    as_json: JsonOption = False,
) -> None:
    """Rank the files that a report on standard input points to. No model is used."""
    found = _findings("locate", repo, rev, since, limit).files
    if as_json:
        _print_json([{"path": c.path, "score": c.score, "ranges": c.ranges, "why": c.why} for c in found])
        return
    for candidate in found:
        ranges = ",".join(f"{start}-{end}" for start, end in candidate.ranges)
        print(printable(f"{candidate.path}{ranges and ':'}{ranges}\n    {'; '.join(candidate.why)}"))
    if not found:
        print("Nothing in the code matches that report.")


@app.command()
def suspects(
    since: Annotated[str, _SINCE], repo: RepoOption = HERE, rev: RevOption = None, as_json: JsonOption = False
) -> None:
    """Rank the commits since a good revision against a report on standard input. No model is used."""
    findings = _findings(f"suspects --since {since}", repo, rev, since, 1)
    if not findings.suspects:
        raise RelayError(f"{rev or 'HEAD'} has no commit that {since} lacks: give an earlier revision as --since.")
    if as_json:
        _print_json([_as_json(suspect) for suspect in findings.suspects])
        return
    if not findings.strength:
        print("No change explains this: little ties these commits to the report.\n")
    for place, suspect in enumerate(findings.suspects):
        commit, pull = suspect.commit, suspect.pull_request
        print(printable(f"{commit.sha[:10]}  {suspect.score:4.0%}  {commit.subject}"))
        if place < EXPLAINED:
            facts = [commit.author, f"landed {suspect.landed:%Y-%m-%d %H:%M} UTC"]
            facts += [pull.url or f"pull request #{pull.number}"] if pull else []
            print(*(printable(f"    {line}") for line in (", ".join(facts), *suspect.why)), sep="\n")


def _findings(command: str, repo: Path, rev: str | None, since: str | None, files: int) -> "Findings":
    import asyncio
    from contextlib import closing

    from relay.code import Library, Scope, Source, name_of

    report = "" if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    if not report.strip():
        raise RelayError(f"Give the report on standard input, as in `relay {command} --repo . < report.txt`.")

    location = str(repo.resolve())

    async def rank() -> "Findings":
        with closing(Library([Source(name_of(location), location, rev)], None)) as library:
            if problems := await library.refresh():
                raise RelayError(*problems.values())
            return await library.at(library.heads()).suspects(report, Scope(since=since), files=files)

    return asyncio.run(rank())


def _as_json(suspect: "Suspect") -> dict[str, object]:
    return {
        "commit": suspect.commit.sha,
        "score": suspect.score,
        "evidence": suspect.strength.name.lower(),
        "why": suspect.why,
        "subject": suspect.commit.subject,
        "author": suspect.commit.author,
        "at": suspect.commit.at,
        "landed": suspect.landed,
        "url": suspect.commit.url,
        "pull_request": suspect.pull_request,
        "paths": suspect.paths,
    }


def _print_json(value: object) -> None:
    print(orjson.dumps(value, option=orjson.OPT_UTC_Z).decode())

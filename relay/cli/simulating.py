"""The command that plays a scenario in the sandbox, and scores it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relay.cli.options import JsonOption
from relay.core.errors import RelayError

if TYPE_CHECKING:
    from relay.sandbox.scenario.report import Report
    from relay.sandbox.scenario.scenario import Scenario
    from relay.sandbox.scenario.sources import Source

app = typer.Typer()

CAP = 10.0
LiveOption = Annotated[bool, typer.Option("--live", help="Call the real model. It needs its provider's key.")]


@app.command()
def simulate(
    name: Annotated[
        str, typer.Argument(metavar="NAME_OR_PATH", help="A scenario, such as week. A report.json is shown again.")
    ],
    live: LiveOption = False,
    as_json: JsonOption = False,
    runs: Annotated[int, typer.Option(min=1, max=100, help="Play it this many times, for pass rates.")] = 1,
    model: Annotated[
        str, typer.Option(help="manual, to answer through files; a recording to replay; with --live, a model's name.")
    ] = "",
    cap: Annotated[float, typer.Option(min=0.01, help="With --live: stop at this many US dollars in all.")] = CAP,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write. Default: a new folder.")] = None,
    compare: Annotated[Path | None, typer.Option(metavar="REPORT", help="An earlier report.json.")] = None,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Use this workspace's kernel.md, model and prices.")
    ] = None,
    played_by: Annotated[
        str, typer.Option(metavar="METHOD", help="With --model manual: label the recording model-played, and say how.")
    ] = "",
) -> None:
    """Play a scenario and score what Relay did. Exits with 1 when a check fails."""
    import asyncio
    import tempfile

    from relay.sandbox.scenario.page import as_html
    from relay.sandbox.scenario.report import load_report
    from relay.sandbox.scenario.screen import console, show_report

    if model == "manual" and (live or runs > 1):
        raise RelayError("--model manual is one run with no model: leave out --live and --runs.")
    if played_by and model != "manual":
        raise RelayError("--played-by labels a manual run: add --model manual.")
    isolate(live)
    earlier = load_report(compare) if compare else None
    subject = load_report(Path(name)) if name.lower().endswith(".json") else _scenario(name, workspace, model * live)
    out = (out or Path(tempfile.mkdtemp(prefix="relay-simulation-"))).resolve()
    out.mkdir(parents=True, exist_ok=True)
    report, stopped = asyncio.run(_play(subject, live, model, cap, runs, out, played_by))
    report = report.compared_with(earlier) if earlier else report
    (out / "report.json").write_text(report.model_dump_json(indent=1), encoding="utf-8")
    (out / "report.html").write_text(as_html(report), encoding="utf-8")
    if as_json:
        print(report.model_dump_json(indent=1))
    else:
        show_report(console(), report, earlier)
    typer.echo(f"\nThe report is {out / 'report.html'}, with report.json beside it.", err=True)
    if stopped:
        raise RelayError(f"The report holds {len(report.runs)} of {runs} runs. {stopped}")
    raise typer.Exit(int(report.passed < report.total))


def _scenario(name: str, folder: Path | None, model: str) -> "Scenario":
    from dataclasses import replace

    from relay.sandbox.scenario.scenario import load_scenario
    from relay.workspace import Workspace
    from relay.workspace.config import load_config

    scenario = load_scenario(name)
    if folder:
        workspace = Workspace.existing(folder)
        own = load_config(workspace.config).model_dump(mode="json", include={"model", "prices"}, exclude_none=True)
        scenario = replace(scenario, settings=scenario.settings | own, kernel=workspace.read_kernel())
    choice = scenario.settings.get("model", {}) | ({"name": model} if model else {})
    return replace(scenario, settings=scenario.settings | {"model": choice})


async def _play(
    subject: "Scenario | Report", live: bool, model: str, cap: float, runs: int, out: Path, played_by: str
) -> tuple["Report", RelayError | None]:
    """The runs that finished, and what stopped the rest."""
    from relay.sandbox.scenario.manual import Manual
    from relay.sandbox.scenario.play import played
    from relay.sandbox.scenario.recording import Replay, load_recording
    from relay.sandbox.scenario.report import Report, Run
    from relay.sandbox.scenario.screen import console, progress
    from relay.sandbox.scenario.sources import Live

    if isinstance(subject, Report):
        return subject, None
    sources: list[Source]
    if live:
        sources = [Live(os.environ, cap)] * runs
    elif model == "manual":
        sources = [Manual(out, played_by, lambda status: typer.echo(status, err=True))]
    else:
        recording = load_recording(Path(model) if model else subject.recording)
        sources = [Replay(recording) for _ in range(runs)]
    finished: list[Run] = []
    stopped = None
    try:
        for source in sources:
            async with played(subject, source, progress(console(stderr=True))) as play:
                finished.append(play.run)
    except RelayError as error:
        if not finished:
            raise
        stopped = error
    label = {"made": source.made, "method": source.method, "tokens_estimated": source.estimated}
    return Report.model_validate({"scenario": subject.title, "runs": finished} | label), stopped


def isolate(live: bool) -> None:
    """The SDKs read the environment by themselves: keep the user's keys and proxy away from the stand-ins."""
    from relay.model.provider import VARIABLE_PREFIXES

    for name in [name for name in os.environ if name.startswith(VARIABLE_PREFIXES) and not live]:
        del os.environ[name]
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{direct},127.0.0.1" if direct else "127.0.0.1"

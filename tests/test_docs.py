"""The references in docs/ are held to the code."""

import importlib
import re
import tomllib
from pathlib import Path
from typing import get_args

import typer

from relay.cli import app
from relay.workspace.config import ActKind, Config, Table
from relay.workspace.environment import SECRETS
from tests.people import results, say
from tests.scripts import DANA, act, moves

ROOT = Path(__file__).parents[1]


def rows(page, heading):
    section = (ROOT / "docs" / page).read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    cells = (line.split("|")[1:] for line in section.splitlines() if line.startswith("| `"))
    return [[re.findall(r"`([^`]+)`", cell) for cell in row] for row in cells]


def test_every_command_is_listed_with_its_options():
    listed = {row[0][0].split()[0]: set(row[1]) for row in rows("interface.md", "Commands")}
    assert listed == {
        name: {option for parameter in command.params for option in parameter.opts if option.startswith("--")}
        for name, command in typer.main.get_command(app).commands.items()
    }


def test_every_setting_is_listed():
    keys = set()
    for name, field in Config.model_fields.items():
        shapes = () if name in ("prices", "severities") else (field.annotation, *get_args(field.annotation))
        table = next((shape for shape in shapes if isinstance(shape, type) and issubclass(shape, Table)), None)
        keys |= {f"{name}.{key}" for key in table.model_fields} if table else {name}
    assert {key for row in rows("configuration.md", "`relay.toml`") for key in row[0]} == keys


def test_every_secret_and_kind_of_act_is_listed():
    assert set(SECRETS) <= {name for row in rows("configuration.md", "Environment") for cell in row for name in cell}
    assert {row[0][0] for row in rows("controls.md", "Approvals")} == set(ActKind)


def test_the_image_has_every_extra_that_a_setting_needs():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    installed = re.search(r'"\.\[(.*)\]"', (ROOT / "deploy/Dockerfile").read_text())[1]
    assert set(installed.split(",")) == extras.keys() - {"dev"}
    pinned = re.findall(r"(?m)^(.+)==", (ROOT / "constraints.txt").read_text())
    assert {"boto3", "google-auth", "matplotlib", "mcp"} <= set(pinned)


def test_no_link_between_pages_is_dead():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"(?<!\])\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"


def example(heading, folder, monkeypatch):
    section = (ROOT / "docs/contributing.md").read_text().partition(f"\n## {heading}\n")[2]
    name = heading.lower().replace(" ", "_")
    (folder / f"{name}.py").write_text(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1])
    monkeypatch.syspath_prepend(folder)
    return importlib.import_module(name)


async def test_the_example_tool_runs(unstarted, monkeypatch, tmp_path):
    tools = example("Add a tool", tmp_path, monkeypatch)
    monkeypatch.setattr("relay.app.wiring.IssueTools", lambda tracker, *_: tools.LabelTools(tracker))
    unstarted.model.script = moves(act("mark_urgent", key="BG-41"), "Done.")
    async with unstarted.serving():
        await say(unstarted, DANA, "It is urgent")
    assert (results(unstarted), unstarted.linear.issues["BG-41"].priority) == (["It is urgent."], 1)


def test_the_example_alert_source_reads(monkeypatch, tmp_path):
    source = example("Add an alert source", tmp_path, monkeypatch)
    [alert] = source.read({"name": "api", "up": False, "since": "2026-03-02T09:00:00Z"})
    assert alert.event("uptime").detail.status == "firing"


def test_the_files_of_an_event_s_way_exist():
    named = [row[0][0] for row in rows("how-it-works.md", "The code") if row[0][0].endswith(".py")]
    assert named and all((ROOT / "relay" / path).is_file() for path in named)

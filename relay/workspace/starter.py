"""The files of a new workspace."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from relay.core.errors import RelayError
from relay.workspace import Workspace, bundled
from relay.workspace.config import FORMAT, Model, explain

_SETTINGS = """\
# Secrets come from the environment, never from this file. docs/configuration.md lists every setting.
format = {format}

# Who approves, and hears of trouble: names of pages in graph/team, or e-mail addresses.
admins = {admins}

[model]
{model}

[budget]  # US dollars
turn = 2
person = 20  # a day
day = 100

[slack]
watch = []  # Channels where every message wakes Relay, such as "#alerts".
team_channels = []  # Private channels that are not confidential.
{shadow}  # For the first week: answer when asked, and only show everything else here.
"""
_REPO = "\n[[repos]]\nlocation = {}\n"


def lay_out(root: Path, repos: Sequence[str], *, settings: str | None = None, pages: Path | None = None) -> Workspace:
    """`settings` replaces the starter relay.toml, and `pages` is laid over the starter graph."""
    workspace = Workspace(root)
    settings = starter_settings() if settings is None else settings
    tables = [_REPO.format(_toml(location)) for location in dict.fromkeys(repos)]
    for graph in filter(None, (bundled("graph"), pages)):
        shutil.copytree(graph, root / "graph", dirs_exist_ok=True, copy_function=shutil.copyfile)
    shutil.copyfile(bundled("kernel.md"), workspace.kernel)
    workspace.config.write_text(settings + "".join(tables), encoding="utf-8")
    (root / ".gitignore").write_text("/log/\n/.relay/\n.env\n", encoding="utf-8")
    return workspace


def starter_settings(admins: Sequence[str] = (), shadow: str | None = None, model: Model | None = None) -> str:
    names = list(dict.fromkeys(name.strip() for given in admins for name in given.split(",") if name.strip()))
    review = f"shadow = {_toml(channel_name(shadow))}" if shadow else '# shadow = "#relay-review"'
    model = model or Model()
    choice = f"name = {_toml(model.name)}\nprovider = {_toml(model.provider)}"
    return _SETTINGS.format(format=FORMAT, admins=_toml(names), shadow=review, model=choice)


def chosen_model(provider: str, name: str) -> Model:
    """From the command line, where either may be left out."""
    try:
        model = Model.model_validate(
            {key: given for key, given in (("provider", provider), ("name", name.strip())) if given}
        )
    except ValidationError as error:
        raise RelayError(f"--{explain(error)}.") from None
    if model.provider == "openai" and not name.strip():
        raise RelayError("Add --model, with the name that the server knows the model by.")
    return model


def require_unused(root: Path) -> None:
    workspace = Workspace(root)
    if workspace.config.exists():
        raise RelayError(f"{workspace.root} is already a workspace. Edit its relay.toml instead.")
    if root.exists() and (not root.is_dir() or any(path.name != ".git" for path in root.iterdir())):
        raise RelayError(
            f"{workspace.root} is not empty. A workspace is a git repository of its own: name a new folder."
        )


def channel_name(channel: str) -> str:
    """`#name`, or a channel's id."""
    name = channel.strip()
    if not re.fullmatch(r"#?[\w.-]+", name):
        raise RelayError(f"{channel!r} is not a Slack channel. Write it like #relay-review.")
    return name if re.fullmatch(r"[CG][A-Z0-9]{4,}", name) else f"#{name.removeprefix('#').lower()}"


def _toml(value: str | list[str]) -> str:
    """JSON's strings are TOML's too, apart from DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

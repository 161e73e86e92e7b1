"""`relay init`: the questions, the steps to take in Slack and Linear, and what to run next."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import typer

from relay.app.creating import create_workspace, repo_location
from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.model.provider import PROVIDERS, Known
from relay.setup.manifest import manifest_text
from relay.workspace.config import Model
from relay.workspace.environment import SECRETS, Environment
from relay.workspace.starter import channel_name, require_unused, starter_settings

_SLACK_BEFORE = """\
  1. At https://api.slack.com/apps, choose Create New App, From a manifest,
     YAML, and paste what is between the lines. It uses Socket Mode, which is
     recommended because it needs no public address."""
_SLACK_AFTER = """\
  2. Under Install App, install it. Its bot token is SLACK_BOT_TOKEN.
  3. Under Basic Information, make an app-level token with the scope
     connections:write. That is SLACK_APP_TOKEN."""
_LINEAR = """\
  1. Invite a member named Relay: it ignores whatever its own account does.
  2. As that member, make a personal API key under Settings, Security & access.
     That is LINEAR_API_KEY. It is enough: Relay then polls every 30 seconds.
  3. With a public address, you can add a webhook for Issues and Comments to
     https://YOUR-HOST/linear/webhook. Its secret is LINEAR_WEBHOOK_SECRET."""
_SHADOW = """\
Shadow mode is recommended for the first week: Relay answers when asked, and
shows in a review channel whatever else it would have sent."""
_PREFIXES = {"SLACK_BOT_TOKEN": "xoxb-", "SLACK_APP_TOKEN": "xapp-"}


def init_quietly(folder: Path, repos: Sequence[str], admins: Sequence[str], shadow: str | None, model: Model) -> None:
    create_workspace(folder, repos, Clock(), settings=starter_settings(admins, shadow, model))
    _write_secrets(folder, {})
    _show_slack()
    _show("Linear", _LINEAR)
    if not shadow:
        print(f"\n{_SHADOW}\nTo turn it on, set `shadow` under [slack] in relay.toml.")
    _show_next(folder, repos, admins, shadow, "fill in the secrets in .env")


def init_guided(folder: Path, repos: Sequence[str], admins: Sequence[str], shadow: str | None, model: Model) -> None:
    """Asks for what the flags left out. Nothing is written until the last answer."""
    require_unused(folder)
    repos, shadow = list(map(repo_location, repos)), shadow and channel_name(shadow)
    print("Enter skips a question. Every answer can be changed later.\n")
    repos = repos or _ask_many("A repository for Relay to read (path or URL)", "Another repository", repo_location)
    admins = admins or _ask_many("An admin, who approves risky acts (work e-mail)", "Another admin", _email)
    secrets = _ask_about(provider := PROVIDERS[model.provider])
    has_server = provider.keyless_with in secrets or os.environ.get(provider.keyless_with)
    wanted = [provider.key] if provider.key and not has_server else []
    if typer.confirm("\nConnect Slack?", default=True):
        _show_slack()
        print()
        wanted += _PREFIXES
        secrets |= _ask_secrets(*_PREFIXES)
        if not shadow and typer.confirm(f"\n{_SHADOW}\nStart in shadow mode?", default=True):
            shadow = _ask("The review channel", channel_name, default="#relay-review")
    if typer.confirm("\nConnect Linear?", default=True):
        _show("Linear", f"{_LINEAR}\n")
        wanted.append("LINEAR_API_KEY")
        secrets |= _ask_secrets("LINEAR_API_KEY", "LINEAR_WEBHOOK_SECRET")
    create_workspace(folder, repos, Clock(), settings=starter_settings(admins, shadow, model))
    _write_secrets(folder, secrets)
    missing = [name for name in wanted if not (name in secrets or os.environ.get(name))]
    _show_next(folder, repos, admins, shadow, f"fill in {', '.join(missing)} in .env" if missing else None)


def _ask(question: str, check: Callable[[str], str], *, default: str = "", hidden: bool = False) -> str:
    while True:
        answer = typer.prompt(question, default=default, show_default=bool(default), hide_input=hidden).strip()
        try:
            return check(answer) if answer else ""
        except RelayError as error:
            typer.secho(f"  {error}", fg="red")


def _ask_many(first: str, further: str, check: Callable[[str], str]) -> list[str]:
    answers: list[str] = []
    while answer := _ask(further if answers else first, check):
        answers.append(answer)
    return answers


def _ask_about(provider: Known) -> dict[str, str]:
    found = {}
    if (name := provider.keyless_with) and not os.environ.get(name):
        question = f"{name}, for a server other than the provider's own (ends in /v1)"
        if url := _ask(question, lambda value: Environment({name: value})[name] or ""):
            found[name] = url
    return found | (_ask_secrets(provider.key) if provider.key else {})


def _ask_secrets(*names: str) -> dict[str, str]:
    return {name: value for name in names if (value := _ask_secret(name))}


def _ask_secret(name: str) -> str:
    def check(value: str) -> str:
        if not value.startswith(prefix := _PREFIXES.get(name, "")):
            raise RelayError(f"{name} starts with {prefix}, and that does not. Copy it again.")
        return Environment({name: value})[name] or ""

    if os.environ.get(name):
        print(f"{name} is already set in this shell.")
        return ""
    return _ask(f"{name} (not shown; saved in .env, outside git)", check, hidden=True)


def _email(address: str) -> str:
    if len(address.split()) > 1 or address.count("@") != 1 or address.startswith("@"):
        raise RelayError("Give one e-mail address, the one that Slack or Linear has for them.")
    return address


def _write_secrets(folder: Path, secrets: Mapping[str, str]) -> None:
    # An empty assignment would clear a secret that the shell already has.
    names = (*SECRETS, *(known.keyless_with for known in PROVIDERS.values() if known.keyless_with))
    lines = [f"{name}={shlex.quote(secrets[name])}" if name in secrets else f"# {name}=" for name in names]
    header = "# Uncomment and fill in what you use. Load it with: set -a; . ./.env; set +a"
    (folder / ".env").touch(mode=0o600)
    (folder / ".env").write_text("\n".join([header, *lines, ""]), encoding="utf-8")


def _show(title: str, text: str) -> None:
    typer.secho(f"\n{title}", bold=True)
    print(text)


def _show_slack() -> None:
    rule = "-" * 78
    _show("Slack", "\n".join([_SLACK_BEFORE, rule, manifest_text(), rule, _SLACK_AFTER]))


def _show_next(
    folder: Path, repos: Sequence[str], admins: Sequence[str], shadow: str | None, secrets_step: str | None
) -> None:
    unnamed = " and ".join(what for what, given in (("admins", admins), ("repositories", repos)) if not given)
    chores = [
        secrets_step,
        unnamed and f"name your {unnamed} in relay.toml",
        shadow and f"make {channel_name(shadow)} in Slack and /invite @Relay to it",
    ]
    lines = [
        f"cd {shlex.quote(str(folder))}",
        *(f"# {chore}" for chore in chores if chore),
        "set -a; . ./.env; set +a",
        "relay sync      # draft a page for each teammate",
        "relay doctor    # check everything, with a fix for each failure",
        "relay serve     # then tell Relay what is broken",
    ]
    _show(f"Made a workspace in {folder.resolve()}. Next:", "\n".join(f"  {line}" for line in lines))

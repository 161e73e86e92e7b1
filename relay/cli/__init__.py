"""The `relay` command. Each command imports what it needs when it runs, so that the light ones start fast."""

import gc
import io
import logging
import os
import sys

import typer

from relay.cli import demo, ranking, reading, reporting, running, simulating, steering
from relay.core.errors import RelayError, Transient

app = typer.Typer(
    help="Relay, an incident-response teammate for Slack and Linear.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (running, reading, reporting, ranking, steering, demo, simulating):
    app.add_typer(commands.app)


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from relay.policy.redaction import Redactor
        from relay.workspace.environment import SECRETS, Environment

        secrets = [*(os.environ.get(name, "") for name in SECRETS), *Environment(os.environ).database_passwords]
        return Redactor(secrets).text(super().format(record))


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # Pages' names are UTF-8 in any locale, and only a start can set that.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.set_threshold(50_000)  # Imports and pages make many objects and no garbage. The default is 700.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("relay: %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    try:
        app(prog_name="relay")
    except (RelayError, Transient, OSError) as error:
        print(f"relay: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the exit a last collection.

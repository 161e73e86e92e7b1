"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

HERE = Path()

WorkspaceOption = Annotated[Path, typer.Option("--workspace", metavar="DIR", help="The workspace.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PersonOption = Annotated[str, typer.Option("--as", metavar="PERSON", help="Speak as the person with this page.")]

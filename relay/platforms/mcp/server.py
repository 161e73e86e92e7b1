"""An MCP server as `relay.toml` describes it, and its tools as the model sees them."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from relay.core.errors import RelayError

NAME_CHARS = 64


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    name: str
    command: Sequence[str] = ()
    """The program and its arguments."""
    url: str = ""
    env: Sequence[str] = ()
    """The names of the variables that the program is given."""
    token: str = ""
    """The name of the variable that holds the bearer token for `url`."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """For each header to send to `url`, the name of the variable that holds its value."""
    tools: Sequence[str] = ()
    read_only: Sequence[str] = ()
    timeout: float = 30

    def __post_init__(self) -> None:
        unlisted = ", ".join(sorted(set(self.read_only) - set(self.tools)))
        named = re.fullmatch(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*", self.name) and len(self.name) <= 24
        variables = all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in self.variables)
        headers = [name.lower() for name in self.headers] + ["authorization"] * bool(self.token)
        rules = {
            "`name` must be at most 24 letters and digits, with single `-` or `_` between them": named,
            "give either `command` or `url`": bool(self.command) != bool(self.url),
            '`command` must be a list, such as ["program", "--flag"]': not isinstance(self.command, str),
            "`url` must start with https:// or http://": re.match(r"https?://|$", self.url, re.IGNORECASE),
            "`env` goes with `command`, and `token` and `headers` with `url`": not (self.env if self.url else headers),
            "`env`, `token` and `headers` take the names of variables, not their values": variables,
            "a header's name has only letters, digits, `-` and `_`": all(
                re.fullmatch(r"[a-z0-9_-]+", h) for h in headers
            ),
            "name each header once; `token` is the Authorization header": len(set(headers)) == len(headers),
            "list the tools that Relay may use in `tools`": self.tools,
            f"add {unlisted} to `tools`, or remove it from `read_only`": not unlisted,
            "`timeout` must be above 0 seconds": self.timeout > 0,
        }
        if broken := next((rule for rule, holds in rules.items() if not holds), None):
            raise RelayError(f"relay.toml: the MCP server {self.name}: {broken}.")

    @property
    def variables(self) -> list[str]:
        return [*self.env, *filter(None, [self.token]), *self.headers.values()]

    def public_name(self, tool: str) -> str:
        """A name that the Messages API accepts, and that no other tool has."""
        name = f"{self.name}__{tool}"
        safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:NAME_CHARS]
        return name if safe == name else f"{safe[: NAME_CHARS - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"

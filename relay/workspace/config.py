"""`relay.toml`. Secrets and endpoints come from the environment instead (see `relay.workspace.environment`)."""

import datetime
import difflib
import re
import tomllib
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from relay.core.errors import RelayError
from relay.core.events import Intent
from relay.core.severity import Severity
from relay.core.typed import trap_near

FORMAT = 1

AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Names: TypeAlias = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Dollars: TypeAlias = Annotated[float, Field(ge=0)]
Effort: TypeAlias = Annotated[Literal["low", "medium", "high", "xhigh", "max"], AnyCase]
ProviderName: TypeAlias = Annotated[Literal["anthropic", "bedrock", "vertex", "openai"], AnyCase]
Rule: TypeAlias = Annotated[Literal["allow", "ask", "deny"], AnyCase]


def _with_keys(known: Collection[str], table: Any) -> Any:
    for key in table if isinstance(table, dict) else ():
        if key in known:
            continue
        # In TOML, a line added at the end of the file lands in its last table.
        if key in ("admins", "format", "workspace"):
            raise ValueError(f"`{key}` belongs at the top of the file, before any [table].")
        nearest = difflib.get_close_matches(key.lower(), known, n=1)
        hint = f"did you mean `{nearest[0]}`?" if nearest else f"the keys are {', '.join(known)}."
        raise ValueError(f"`{key}` is not a setting; {hint}")
    return table


def _keyed_by(keys: type[StrEnum]) -> BeforeValidator:
    return BeforeValidator(lambda table: _with_keys([key.value for key in keys], table))


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        return _with_keys(cls.model_fields, table)


class ModelChoice(Table):
    name: str | None = None
    effort: Effort | None = None


class Model(Table):
    name: str = Field(default="claude-sonnet-5-6", min_length=1)
    effort: Effort | None = None
    fallback: str | None = None
    second: str | None = None
    provider: ProviderName = "anthropic"
    fallback_provider: ProviderName | None = None
    second_provider: ProviderName | None = None
    max_tokens: int = Field(default=16_000, gt=0)
    intents: Annotated[dict[Intent, ModelChoice], _keyed_by(Intent)] = {}

    @property
    def for_turns(self) -> list[str]:
        """The names of the models that a turn may begin with."""
        return [self.name, *(choice.name for choice in self.intents.values() if choice.name)]

    @property
    def in_use(self) -> list[tuple[ProviderName, str]]:
        others = ((self.fallback_provider, self.fallback), (self.second_provider, self.second))
        chosen = [*((self.provider, name) for name in self.for_turns), *others]
        return list(dict.fromkeys((provider or self.provider, name) for provider, name in chosen if name))


class Price(Table):
    """US dollars per million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class Turns(Table):
    steps: int = Field(default=30, gt=0)
    seconds: float = Field(default=600, gt=0)
    workers: int = Field(default=32, gt=0)


class Budget(Table):
    turn: Dollars = 2
    person: Dollars = 20
    day: Dollars = 100


class Repo(Table):
    location: str
    name: str | None = None
    branch: str | None = None
    web_url: str | None = None
    test: str | None = None


class Slack(Table):
    watch: Names = []
    team_channels: Names = []
    shadow: str | None = None


class Linear(Table):
    team: str | None = None
    trusted_guests: Names = []


class GitHub(Table):
    repositories: Names = []
    review: Annotated[Literal["asked", "always"], AnyCase] = "asked"


class Fix(Table):
    agent: str = ""
    environment: Names = []
    home: str | None = None
    readable: Names = []
    protected: Names = []
    test_network: bool = False
    minutes: float = Field(default=30, gt=0)


class Alerts(Table):
    channel: str | None = None


class DeclaringSettings(Table):
    announce: Names = []


class ChangeSettings(Table):
    production: Names = []
    workflows: Names = ["*deploy*"]


class ServiceSettings(Table):
    name: str
    repository: str = ""
    paths: Names = []


class WeeklyOverview(Table):
    channel: str
    day: Annotated[
        Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"], BeforeValidator(lambda day: str(day).lower()[:3])
    ] = "fri"
    time: datetime.time = datetime.time(16)
    timezone: ZoneInfo | None = None

    @property
    def weekday(self) -> int:
        return ("mon", "tue", "wed", "thu", "fri", "sat", "sun").index(self.day)


class McpServer(Table):
    name: str
    command: list[str] = []
    url: str = ""
    env: Names = []
    token: str = ""
    headers: dict[str, str] = {}
    tools: Names = []
    read_only: Names = []
    timeout: float = 30


class GraphSettings(Table):
    remote: str | None = None
    sync_seconds: float = Field(default=60, gt=0)


class LogSettings(Table):
    text_days: int | None = Field(default=None, gt=0, le=36_500, strict=True)


class Guests(Table):
    answer: bool = False
    line: str = "Sorry, I can only help members of this team. Please ask your contact here."


class SeveritySettings(Table):
    update_minutes: float = Field(ge=0)
    """Between status updates. With 0, none falls due."""
    answer_minutes: float = Field(gt=0)
    """How long someone has to answer, unless a deadline is given."""
    urgent: bool = False
    """It is worth waking people."""
    notify: Names = []
    ladder: Names = []
    ladder_minutes: float = Field(default=0, ge=0)
    page: bool = False


_SEVERITIES: dict[Severity, dict[str, Any]] = {
    Severity.SEV1: {"update_minutes": 30, "answer_minutes": 10, "urgent": True, "ladder_minutes": 5},
    Severity.SEV2: {"update_minutes": 60, "answer_minutes": 30, "urgent": True, "ladder_minutes": 15},
    Severity.SEV3: {"update_minutes": 0, "answer_minutes": 4 * 60},
    Severity.SEV4: {"update_minutes": 0, "answer_minutes": 24 * 60},
}


def _over_defaults(tables: Any) -> Any:
    if not (isinstance(tables, dict) and all(isinstance(table, dict) for table in tables.values())):
        raise ValueError("write a table for each, such as [severities.sev1].")
    given = {Severity.read(name): table for name, table in tables.items()}
    return {severity: defaults | given.get(severity, {}) for severity, defaults in _SEVERITIES.items()}


class ActKind(StrEnum):
    EDIT_PAGE = "edit_page"
    CHANGE_IDENTITY = "change_identity"
    CHANGE_AUTHORITY = "change_authority"
    CHANGE_RUNBOOK = "change_runbook"
    SEND_MESSAGE = "send_message"
    MESSAGE_MANY = "message_many"
    MESSAGE_OUTSIDER = "message_outsider"
    TELL_CUSTOMERS = "tell_customers"
    EDIT_ISSUE = "edit_issue"
    CLOSE_ISSUE = "close_issue"
    PAGE = "page"
    OUTSIDE_TOOL = "outside_tool"
    FIX = "fix"


class Approvals(Table):
    approvers: Names | None = None
    hours: float = Field(default=24, gt=0, le=24 * 6)
    many: int = Field(default=5, gt=0)
    rules: Annotated[dict[ActKind, Rule], _keyed_by(ActKind)] = {}
    approvers_for: Annotated[dict[ActKind, Names], _keyed_by(ActKind)] = {}

    @model_validator(mode="after")
    def _outsiders_need_approval(self) -> Self:
        for kind in (ActKind.MESSAGE_OUTSIDER, ActKind.TELL_CUSTOMERS):
            if self.rules.get(kind) == "allow":
                raise ValueError(f"`{kind}` can be `ask` or `deny`: Relay messages no outsider without approval.")
        return self

    def rule(self, kind: ActKind) -> str:
        everyday = kind in (ActKind.EDIT_PAGE, ActKind.SEND_MESSAGE, ActKind.EDIT_ISSUE)
        return self.rules.get(kind, "allow" if everyday else "ask")


class Config(Table):
    format: int = FORMAT
    workspace: str = "relay"
    """The name of its schema in PostgreSQL."""
    admins: Names = []
    model: Model = Field(default_factory=Model)
    prices: dict[str, Price] = {}
    turns: Turns = Field(default_factory=Turns)
    budget: Budget = Field(default_factory=Budget)
    repos: list[Repo] = []
    slack: Slack = Field(default_factory=Slack)
    linear: Linear = Field(default_factory=Linear)
    github: GitHub = Field(default_factory=GitHub)
    fix: Fix | None = None
    graph: GraphSettings = Field(default_factory=GraphSettings)
    log: LogSettings = Field(default_factory=LogSettings)
    alerts: Alerts = Field(default_factory=Alerts)
    severities: Annotated[dict[Severity, SeveritySettings], BeforeValidator(_over_defaults)] = Field(
        default={}, validate_default=True
    )
    declaring: DeclaringSettings = Field(default_factory=DeclaringSettings)
    changes: ChangeSettings = Field(default_factory=ChangeSettings)
    services: list[ServiceSettings] = []
    overview: WeeklyOverview | None = None
    mcp: list[McpServer] = []
    guests: Guests = Field(default_factory=Guests)
    approvals: Approvals = Field(default_factory=Approvals)

    @field_validator("workspace")
    @classmethod
    def _names_a_schema(cls, name: str) -> str:
        if not re.fullmatch(r"(?!pg_|information_schema$)[A-Za-z0-9_][A-Za-z0-9_-]{0,62}", name):
            raise ValueError(
                "use up to 63 letters, digits, `_` and `-`, and not one of PostgreSQL's own names (`pg_…`)"
            )
        return name

    @property
    def named(self) -> list[str]:
        """Everyone who is given any power here."""
        special = (name for names in self.approvals.approvers_for.values() for name in names)
        return list(dict.fromkeys([*self.admins, *self.approvers(), *special]))

    def approvers(self, kind: ActKind | None = None) -> list[str]:
        general = self.admins if self.approvals.approvers is None else self.approvals.approvers
        return self.approvals.approvers_for.get(kind, general) if kind else general


def load_config(path: Path) -> Config:
    try:
        tables = tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise RelayError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        trap = trap_near(text, int(line[1]) if line else text.rstrip().count("\n") + 1)
        raise RelayError(f"{path} is not valid TOML: {error}.{trap}") from None
    if isinstance(version := tables.get("format"), int) and version > FORMAT:
        raise RelayError(f"{path} has format {version}, and this Relay reads up to {FORMAT}. Upgrade Relay.")
    try:
        return Config.model_validate(tables)
    except ValidationError as error:
        raise RelayError(f"{path}: {explain(error)}") from None


def explain(error: ValidationError) -> str:
    """Each mistake with the place where it stands, on one line."""
    problems = []
    for problem in error.errors():
        place = ".".join(str(part) for part in problem["loc"] if part != "[key]")
        message = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)

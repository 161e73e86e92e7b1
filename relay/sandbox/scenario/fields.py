"""The kinds of value in a scenario. Each is checked against the scenario's `Setting` as it is read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo

from relay.graph.dates import read_moment
from relay.sandbox.company import Company
from relay.sandbox.scenario.document import Strict, one_of
from relay.sandbox.scenario.transcript import GITHUB, MADE_BY, RELAY

T = TypeVar("T")

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY_TIME = re.compile(r"([a-z]{3,9})\.?,? +([01]?\d|2[0-3]):([0-5]\d)")
_DELAY = re.compile(r"(\d{1,4}) ?([mhd])(?:in|inute|our|ay)?s?")


@dataclass(frozen=True)
class Setting:
    company: Company
    start: date
    steps: list[str]
    issues: list[str]


@dataclass(frozen=True)
class Span:
    earliest: datetime
    latest: datetime

    def __contains__(self, moment: datetime | None) -> bool:
        return moment is not None and self.earliest <= moment <= self.latest


def _known(what: str, names: Callable[[Setting], list[str]]) -> AfterValidator:
    def spelled(word: str, info: ValidationInfo) -> str:
        assert isinstance(info.context, Setting)
        return one_of(what, word, names(info.context))

    return AfterValidator(spelled)


def _people(setting: Setting) -> list[str]:
    return [person.handle for person in setting.company.people]


def _channels(setting: Setting) -> list[str]:
    return [f"#{channel.name}" for channel in setting.company.channels] + [MADE_BY + step for step in setting.steps]


def _with_hash(name: Any) -> Any:
    return name if not name or str(name).lower().startswith(MADE_BY) else f"#{str(name).lstrip('#')}"


def _moment(text: Any, info: ValidationInfo) -> datetime:
    assert isinstance(info.context, Setting)
    start, typed = info.context.start, _WEEKDAY_TIME.fullmatch(str(text).strip().lower())
    if typed and (days := [number for number, day in enumerate(_DAYS) if day.startswith(typed[1])]):
        day = start + timedelta(days=(days[0] - start.weekday()) % 7)
        return datetime.combine(day, time(int(typed[2]), int(typed[3])), UTC)
    try:
        return read_moment(str(text)).astimezone(UTC)
    except ValueError:
        raise ValueError(f"`{text}` is not a time; write it as `Mon 09:00` or `{start} 09:00`.") from None


def _span(value: Any, info: ValidationInfo) -> Span:
    ends = [_moment(each, info) for each in (value if isinstance(value, list) else [value])]
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        raise ValueError("give a time, or the earliest and the latest, as in `[Mon 09:00, Mon 09:30]`.")
    return Span(ends[0], ends[-1])


def _delay(text: Any) -> timedelta:
    if not (typed := _DELAY.fullmatch(str(text).strip().lower())) or not int(typed[1]):
        raise ValueError(f"`{text}` is not a delay; write it as `10m`, `2h` or `1d`.")
    return timedelta(minutes=int(typed[1]) * {"m": 1, "h": 60, "d": 1440}[typed[2]])


def _pattern(text: Any) -> re.Pattern[str]:
    if not isinstance(text, str) or not text.strip():
        raise ValueError("a pattern should be text; put it in quotes.")
    try:
        return re.compile(text.strip(), re.IGNORECASE)
    except re.error as error:
        raise ValueError(f"`{text}` is not a regular expression: {error}.") from None


Some: TypeAlias = Annotated[list[T], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Person: TypeAlias = Annotated[str, _known("a person of this company", _people)]
Owner: TypeAlias = Annotated[str, _known("a person of this company, or Relay", lambda s: [*_people(s), RELAY])]
Channel: TypeAlias = Annotated[str, BeforeValidator(_with_hash), _known("a channel (quote a #)", _channels)]
IssueKey: TypeAlias = Annotated[str, _known("an issue of this scenario", lambda setting: setting.issues)]
StepId: TypeAlias = Annotated[str, _known("the id of a step", lambda setting: setting.steps)]
Recipient: TypeAlias = Annotated[
    str, _known("a person, #channel or issue", lambda s: [*_people(s), *_channels(s), *s.issues, GITHUB])
]
Moment: TypeAlias = Annotated[datetime, PlainValidator(_moment)]
Between: TypeAlias = Annotated[Span, PlainValidator(_span)]
Delay: TypeAlias = Annotated[timedelta, PlainValidator(_delay)]
Pattern: TypeAlias = Annotated[re.Pattern[str], PlainValidator(_pattern)]


def by_kind(base: type[Strict], key: str, default: str = "") -> PlainValidator:
    """Reads a value as the subclass that its `key` names, so that a new subclass is a new word of the format."""

    def read(value: Any, info: ValidationInfo) -> Strict:
        kinds = {re.sub(r"(?<!^)(?=[A-Z])", "_", kind.__name__).lower(): kind for kind in base.__subclasses__()}
        if not isinstance(value, dict) or not value.get(key, default):
            raise ValueError(f"this needs `{key}:` with one of {', '.join(kinds)}.")
        kind = kinds[one_of(f"a value for `{key}`", str(value.get(key, default)), kinds)]
        return kind.model_validate({name: item for name, item in value.items() if name != key}, context=info.context)

    return PlainValidator(read)

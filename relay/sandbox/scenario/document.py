"""A YAML file whose mistakes are named with their line."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from relay.core.errors import RelayError
from relay.core.typed import NO_COMMENT, trap_near

MOST_BYTES = 5_000_000
MOST_PROBLEMS = 10
_PROSE_KEYS = ("text", "title", "name", "description")
_PLACE_KEYS = ("to", "channel")

M = TypeVar("M", bound=BaseModel)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


def one_of(what: str, word: str, known: Iterable[str]) -> str:
    """The known spelling of a word."""
    spellings = {name.lower(): name for name in known}
    if found := spellings.get(word.strip().lower()):
        return found
    nearest = difflib.get_close_matches(word.lower(), spellings, n=1)
    hint = f"did you mean `{spellings[nearest[0]]}`?" if nearest else f"use one of {', '.join(spellings.values())}."
    raise ValueError(f"`{word}` is not {what}; {hint}" if spellings else f"`{word}` is not {what}; there is none.")


class Document:
    def __init__(self, path: Path, *, typed: bool = False) -> None:
        """Unless `typed`, every value is text until a field converts it, so `9:30` and `no` stay as they were typed."""
        self.path = path
        loader = yaml.SafeLoader if typed else yaml.BaseLoader
        try:
            if path.stat().st_size > MOST_BYTES:
                raise RelayError(f"{path} is larger than {MOST_BYTES:,} bytes. Split it.")
            self._text = path.read_text(encoding="utf-8-sig")
            reader = loader(self._text)
            self._root = reader.get_single_node()
            if not isinstance(self._root, yaml.MappingNode):
                raise RelayError(f"{path}:1: this should hold keys and values. See docs/simulation.md for an example.")
            self._go_over(self._root, set())
            self.data: dict[str, Any] = reader.construct_document(self._root)
        except UnicodeDecodeError:
            raise RelayError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            raise RelayError(f"{path} cannot be read: {error.strerror}.") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            trap = trap_near(self._text, line)
            raise RelayError(f"{path}:{line}: this is not valid YAML: {error.problem}.{trap}") from None
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            raise RelayError(f"{path} is not valid YAML: {str(error).splitlines()[0]}.") from None

    def read(self, model: type[M], context: object = None) -> M:
        try:
            return model.model_validate(self.data, context=context)
        except ValidationError as error:
            problems = [self._explain(p["loc"], p["type"], p["msg"]) for p in error.errors()[:MOST_PROBLEMS]]
            raise RelayError("\n".join(problems)) from None

    def mistake(self, place: Sequence[str | int], message: str) -> str:
        node, line = self._root, 0
        for part in place:
            if isinstance(node, yaml.MappingNode):
                line, node = next(((k.start_mark.line, v) for k, v in node.value if k.value == part), (line, node))
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                line, node = node.value[part].start_mark.line, node.value[part]
        return f"{self.path}:{line + 1}: {message}"

    def _explain(self, place: Sequence[str | int], kind: str, message: str) -> str:
        key = next((part for part in reversed(place) if isinstance(part, str)), "")
        wordings = {
            "missing": f"`{key}` is missing here.",
            "extra_forbidden": f"`{key}` has no meaning here; docs/simulation.md lists the keys.",
            "value_error": message.removeprefix("Value error, "),
            "model_type": f"`{key}` should hold keys and values here.",
        }
        return self.mistake(place, wordings.get(kind, f"{key}: {message}."))

    def _go_over(self, node: yaml.Node, visited: set[int]) -> None:
        """Refuse a key that is given twice, and give back to a value what YAML cut off at a `#`."""
        if id(node) in visited or isinstance(node, yaml.ScalarNode):
            return
        visited.add(id(node))
        keys = set()
        for child in node.value:
            if isinstance(node, yaml.MappingNode):
                key, child = child
                if str(key.value) in keys:
                    raise RelayError(f"{self.path}:{key.start_mark.line + 1}: `{key.value}` is given twice. Keep one.")
                keys.add(str(key.value))
                is_plain = isinstance(child, yaml.ScalarNode) and not child.style and id(child) not in visited
                rest = NO_COMMENT.match(self._text, child.end_mark.index) if is_plain else None
                if rest and (key.value in _PROSE_KEYS or (not child.value and key.value in _PLACE_KEYS)):
                    child.value, child.tag = (child.value + rest[0]).strip(), "tag:yaml.org,2002:str"
                    visited.add(id(child))
            self._go_over(child, visited)

"""Turning what is known of a person into edits that leave everything a person wrote, changed or removed alone."""

import re
from contextlib import closing
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from relay.core.errors import RelayError
from relay.core.files import write_whole
from relay.engine.store import open_store
from relay.engine.store.address import SYNC_MEMORY, Address
from relay.engine.store.protocol import ShareRecord
from relay.graph import ID_KEYS, Append, Create, Kind, Operation, Page, Replace, SetField
from relay.setup.roster import Person

_ORDER = ("name", "role", *ID_KEYS, "timezone")


class Drafted(BaseModel):
    """What the last sync put on a page. Whatever differs from it now is someone's decision."""

    fields: dict[str, str] = {}
    owns: dict[str, str] = {}


class Memory(BaseModel):
    pages: dict[str, Drafted] = {}
    answers: dict[str, str] = {}
    """For each doubt, the label of the person chosen, or nothing for someone else."""

    @classmethod
    def load(cls, path: Path, database: Address | None = None) -> Self:
        """A file that was written before the workspace had a database counts until the next save."""
        if database:
            with closing(open_store(database)) as store:
                if found := store.records(SYNC_MEMORY, 0):
                    return cls.model_validate_json(found[0].value)
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError:
            raise RelayError(f"{path} is damaged. Delete it: no page is changed by that.") from None

    def save(self, path: Path, database: Address | None = None) -> None:
        if not database:
            write_whole(path, self.model_dump_json().encode())
            return
        with closing(open_store(database)) as store:
            store.write([ShareRecord(SYNC_MEMORY, "", self.model_dump_json().encode())])
        path.unlink(missing_ok=True)


def new_page(person: Person) -> tuple[list[Operation], Drafted]:
    fields = _fields(person)
    body = "\n".join(["## Owns", *person.owns.values(), "", "## Decision Authority"])
    return [Create(Kind.PERSON, fields, body)], Drafted(fields=fields, owns=person.owns)


def refreshed(person: Person, page: Page, last: Drafted, sources: set[str]) -> tuple[list[Operation], Drafted]:
    """`sources` are those that could be read this time. The lines of the others stay."""
    operations: list[Operation] = []
    drafted = last.model_copy(deep=True)
    for key, value in _fields(person).items():
        if value != (present := page.fields.get(key) or None) and present == last.fields.get(key):
            operations.append(SetField(key, value))
            drafted.fields[key] = value
    for source in sorted(sources):
        old, new = last.owns.get(source), person.owns.get(source)
        if new == old or (old and page.text.count(f"\n{old}\n") != 1):
            continue
        if old:
            operations.append(Replace(f"\n{old}\n", f"\n{new}\n" if new else "\n"))
            del drafted.owns[source]
        elif new and f"\n{new}\n" not in page.text:
            operations.append(Append("Owns", new))
        if new:
            drafted.owns[source] = new
    return operations, drafted


def _fields(person: Person) -> dict[str, str]:
    known = person.facts | person.ids
    # Even in front matter, double brackets would make a link of someone's job title.
    return {key: re.sub(r"\[(?=\[)", "[ ", " ".join(known[key].split())) for key in _ORDER if key in known}

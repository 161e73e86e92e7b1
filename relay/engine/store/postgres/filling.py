"""Putting a whole journal into an unused schema, in one transaction."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any, TypeAlias

from relay.core.errors import RelayError
from relay.engine.store.address import Address
from relay.engine.store.postgres.link import Connection, Link, results
from relay.engine.store.postgres.schema import prepare
from relay.engine.store.postgres.store import stored

Source: TypeAlias = Callable[[str, Sequence[str]], Iterable[Sequence[Any]]]
"""Given a table and columns, its rows in the order of their writing."""

_COLUMNS = {
    "events": "id accepted state body turn began joined_at failures",
    "steps": "turn name result",
    "log": "seq line",
    "records": "kind key value expires",
    "spend": "turn day model person task calls input output cache_read cache_write seconds cost counted",
    "daily_spend": "day person counted",
}
_NOT_BYTES = ("state", "day")


def is_filled(address: Address, move: str) -> bool:
    """Whether that move has been stored. Raises `RelayError` if anything else has."""

    def look(db: Connection) -> bool:
        prepare(db, address.schema)
        return _is_filled(db, address.schema, move)

    with closing(Link(address)) as link:
        return link.use(look)


def fill(address: Address, move: str, source: Source, last_line_number: int) -> None:
    def copy(db: Connection) -> None:
        with db.transaction(), db.cursor() as cursor:
            cursor.execute("SELECT FROM head FOR UPDATE")
            if _is_filled(db, address.schema, move):
                return
            for table, names in _COLUMNS.items():
                columns = names.split()
                with cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copying:
                    for row in source(table, columns):
                        pairs = zip(columns, row, strict=True)
                        copying.write_row([value if name in _NOT_BYTES else stored(value) for name, value in pairs])
            seq = "greatest(%s, (SELECT max(seq) FROM log))"
            cursor.execute(f"UPDATE head SET stamp = stamp + 1, seq = {seq}, moved_from = %s", (last_line_number, move))

    with closing(Link(address)) as link:
        link.use(copy, None)
        link.ask(f"ANALYZE {', '.join(_COLUMNS)}", seconds=None)


def _is_filled(db: Connection, schema: str, move: str) -> bool:
    [[(stamp, moved_from)]] = results(db, "SELECT stamp, moved_from FROM head")
    if stamp and moved_from != move:
        raise RelayError(
            f"The schema {schema} is in use, so nothing was moved. Set another `workspace` in relay.toml, "
            "or drop that schema if it holds nothing that you need."
        )
    return bool(stamp)

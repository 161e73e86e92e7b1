"""Removing a text from all that a workspace stores: pages, their history, the log, the journal and fixes' records."""

import re
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

import orjson

from relay.core.errors import RelayError
from relay.core.files import write_whole
from relay.core.text import literal
from relay.engine.log import log_files
from relay.engine.log_index import delete_index
from relay.engine.store import rewrite_values
from relay.engine.store.address import Location
from relay.graph.cache import delete_cache
from relay.graph.private import Kept
from relay.graph.purge import find_text, purge_private_page, purge_text
from relay.graph.replicas.ledger import Head, Parcel, Purged, Pushed
from relay.workspace import Workspace

REPLACEMENT = "[purged]"
SHORTEST = 6
"""A shorter text is likely to be part of many innocent ones."""
_STRUCTURE = frozenset({"at", "kind", "event", "turn", "key", "intent", "sender", "audience", "type", "stop_reason"})
"""The fields whose values are Relay's own, and without which a record could not be read."""
_PRIVATE_PAGE = {item.name for item in fields(Kept)}
_OF_GIT = [{item.name for item in fields(shape)} for shape in (Head, Parcel, Pushed, Purged)]
"""Ids of commits and packed objects, in which a text stands only by chance."""
_FROM_THE_MODEL = ("arguments", "input")


def purge(workspace: Workspace, text: str, *, dry_run: bool) -> list[str]:
    """Returns where the text was found. The caller holds the workspace."""
    require_purgeable(text)
    change = _erasing(text)
    if not dry_run:
        delete_cache(workspace.page_cache)
    found = find_text(workspace.root, text)
    if found and not dry_run:
        purge_text(workspace.root, text, REPLACEMENT)
    found += _purge_log(workspace, change, dry_run=dry_run)
    for path in (*workspace.fixes.glob("*.json"), *workspace.fixes.glob("*.pushing")):
        if (record := change(stored := path.read_bytes())) != stored:
            found.append(f"The record of {path.stem} holds it")
            if not dry_run:
                write_whole(path, record)
    return found + (purge_rows(workspace.journal, text, dry_run=dry_run) if workspace.journal.exists() else [])


def require_purgeable(text: str) -> None:
    if len(text.strip()) < SHORTEST or text in REPLACEMENT:
        raise RelayError(f"Give at least {SHORTEST} characters, so that only what you mean is removed.")


def purge_rows(journal: Location, text: str, *, dry_run: bool) -> list[str]:
    """In PostgreSQL they include the log and the fixes' records, and each replica's files follow."""
    count = rewrite_values(journal, partial(_changed_row, _erasing(text), text), dry_run=dry_run)
    return [f"The journal holds it in {count} of its rows"] if count else []


def _erasing(text: str) -> Callable[[bytes], bytes]:
    # A desk holds events as JSON, and a post is Markdown, so the text can also stand there escaped.
    words = (plain.split() for plain in (text, literal(text)))
    forms = (form for plain in words for form in (plain, [orjson.dumps(word).decode()[1:-1] for word in plain]))
    spellings = re.compile("|".join(r"(?:\s|\\[nrt])+".join(map(re.escape, form)) for form in forms), re.IGNORECASE)
    return partial(_changed_json, partial(spellings.sub, REPLACEMENT))


def _purge_log(workspace: Workspace, change: Callable[[bytes], bytes], *, dry_run: bool) -> list[str]:
    found = []
    for path in log_files(workspace.log):
        *rows, torn = path.read_bytes().split(b"\n")
        cleaned = [change(row) for row in rows]
        if count := sum(old != new for old, new in zip(rows, cleaned, strict=True)):
            found.append(f"log/{path.name} holds it in {count} of its lines")
        if (count or torn) and not dry_run:
            write_whole(path, b"".join(row + b"\n" for row in cleaned))
    if not dry_run:
        delete_index(workspace.log_index)  # A name or a key in it may hold the text.
    return found


def _changed_row(change: Callable[[bytes], bytes], text: str, stored: bytes) -> bytes:
    keys = value.keys() if isinstance(value := orjson.loads(stored), dict) else None
    if keys in _OF_GIT:
        return stored
    if keys != _PRIVATE_PAGE:
        return change(stored)
    return stored if (page := purge_private_page(value, text, REPLACEMENT)) == value else orjson.dumps(page)


def _changed_json(change: Callable[[str], str], stored: bytes) -> bytes:
    def walk(value: Any, ours: frozenset[str] = _STRUCTURE) -> Any:
        if isinstance(value, dict):
            return {
                key: item
                if key in ours and isinstance(item, str)
                else walk(item, frozenset() if key in _FROM_THE_MODEL else ours)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [walk(item, ours) for item in value]
        return change(value) if isinstance(value, str) else value

    before = orjson.loads(stored)
    return stored if (after := walk(before)) == before else orjson.dumps(after)

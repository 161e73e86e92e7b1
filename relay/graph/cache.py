"""What parsing gave, kept between starts. Every page is still read: this only spares parsing the same bytes again."""

import hashlib
import os
import sys
from contextlib import suppress
from dataclasses import fields
from functools import cache
from pathlib import Path
from zoneinfo import TZPATH

import msgspec
import tzdata  # type: ignore[import-untyped]
import yaml

from relay import STARTED
from relay.core.files import write_whole
from relay.graph.dates import read_zone
from relay.graph.pages import Entry, parse

PARSER = ("core", "graph")
"""The packages that hold all the code that parsing runs."""
_PACKAGE = Path(__file__).parents[1]
_SEAL_BYTES = hashlib.sha256().digest_size
_DEFAULTS = {field.name: field.default for field in fields(Entry)}


class PageCache:
    """An entry is found by its page's path and content. The file is sealed with a hash of itself and of the parser."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._stored = _unsealed(file)
        self._found: dict[bytes, msgspec.Raw] = {}
        self._parsed: dict[bytes, Entry] = {}

    def entry(self, path: str, blob: str, saved: bytes) -> Entry:
        key = os.fsencode(blob + path)
        if packed := self._stored.get(key):
            try:
                entry, self._found[key] = _DECODER.decode(packed), packed
                return entry
            except msgspec.DecodeError:  # Its time zone is gone from this machine.
                pass
        self._parsed[key] = parse(path, saved).entry
        return self._parsed[key]

    def save(self) -> None:
        """Keep the entries that were asked for, and no others. Only for the process that holds the workspace."""
        if not (_parser() and self._file.parent.is_dir()):
            return
        kept = self._found | {key: packed for key, entry in self._parsed.items() if (packed := _packed(entry))}
        if kept.keys() != self._stored.keys():
            body = msgspec.msgpack.encode(kept)
            with suppress(OSError):  # A full disk only makes the next start slower.
                write_whole(self._file, _seal(body) + body)


def delete_cache(file: Path) -> None:
    """With what a crash left of a new one."""
    for path in file.parent.glob(f"*{file.name}*"):
        path.unlink()


def _unsealed(file: Path) -> dict[bytes, msgspec.Raw]:
    with suppress(OSError, msgspec.DecodeError):
        content = memoryview(file.read_bytes())
        if _parser() and content[:_SEAL_BYTES] == _seal(body := content[_SEAL_BYTES:]):
            return msgspec.msgpack.decode(body, type=dict[bytes, msgspec.Raw])
    return {}


def _seal(body: bytes | memoryview) -> bytes:
    return hashlib.sha256(_parser() + hashlib.sha256(body).digest()).digest()


@cache
def _parser() -> bytes:
    """A hash of all that an entry depends on beside its page. Empty if the code on disk may not be the one running."""
    sources = sorted(file for package in PARSER for file in (_PACKAGE / package).glob("*.py*"))
    zones = [file for folder in TZPATH for name in ("tzdata.zi", "+VERSION") if (file := Path(folder, name)).exists()]
    versions = (sys.version, yaml.__version__, msgspec.__version__, tzdata.IANA_VERSION)
    try:
        contents = [file.read_bytes() for file in (*sources, *zones)]
        if any(file.stat().st_ctime >= STARTED for file in sources):
            return b""
    except OSError:
        return b""
    return hashlib.sha256(msgspec.msgpack.encode([versions, contents])).digest()


def _packed(entry: Entry) -> msgspec.Raw | None:
    """None for the rare entry that would not come back the same, such as one whose path is not UTF-8."""
    given = {name: value for name, default in _DEFAULTS.items() if (value := getattr(entry, name)) is not default}
    with suppress(UnicodeError, msgspec.MsgspecError):
        if _DECODER.decode(packed := _ENCODER.encode(given)) == entry:
            return msgspec.Raw(packed)
    return None


# A time zone is the one value that MessagePack lacks, so it goes by its name.
_ENCODER = msgspec.msgpack.Encoder(enc_hook=str)
_DECODER = msgspec.msgpack.Decoder(Entry, dec_hook=lambda _, name: read_zone(name))

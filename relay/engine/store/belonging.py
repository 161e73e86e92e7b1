"""Whether a folder is of the workspace that a schema holds. Every function blocks.

Two teams that leave `workspace` at its default would otherwise share a journal, and merge their graphs for good.
"""

import hashlib
import re
from contextlib import closing, suppress
from pathlib import Path

import orjson

from relay.core.errors import RelayError
from relay.core.git import GitError, git
from relay.engine.store import open_shared_store
from relay.engine.store.address import Address
from relay.engine.store.protocol import SharedStore, ShareRecord
from relay.workspace import Workspace

_KNOWN_BY = "known by"


def require_belonging(address: Address, clone: Path, remote: str, *, enrol: bool = False) -> None:
    """It has the same remote or the same first commit as a folder that has enrolled, so either can change."""
    own = _marks(clone, remote)
    with closing(open_shared_store(address)) as store:
        if not (known := _known(store)) and enrol:
            store.write([ShareRecord(_KNOWN_BY, "", orjson.dumps(sorted(own)), now=0)])  # The first of a race stays.
            known = _known(store)
        if known and known.isdisjoint(own):
            raise RelayError(
                f"The schema {address.schema} holds another workspace, with another remote and another history. "
                "Give this one a `workspace` of its own in relay.toml, or use a clone of that one's remote."
            )
        if enrol and not own <= known:
            store.write([ShareRecord(_KNOWN_BY, "", orjson.dumps(sorted(own | known)))])


def remote_location(clone: Path, remote: str) -> str:
    """`graph.remote` may be a remote's name, or a relative path."""
    return Workspace(clone).locate(git(clone, "ls-remote", "--get-url", "--", remote).decode().rstrip("\n"))


def _known(store: SharedStore) -> set[str]:
    return {mark for record in store.records(_KNOWN_BY, 0, key="") for mark in orjson.loads(record.value)}


def _marks(clone: Path, remote: str) -> set[str]:
    location = re.sub(r"://[^/]*@", "://", remote_location(clone, remote))
    marks = {hashlib.sha256((location if ":" in location else str(Path(location).resolve())).encode()).hexdigest()}
    with suppress(GitError):  # It has no commit yet.
        marks.update(git(clone, "rev-list", "--max-parents=0", "HEAD").decode().split())
    return marks

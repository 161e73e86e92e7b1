"""A purge's new history, made beside the old one: nothing changes until the journal has stored it. It blocks."""

from typing import NamedTuple

from relay.graph.purge import erase_from
from relay.graph.replicas.clone import PURGE_SUBJECT, Clone
from relay.graph.replicas.ledger import Parcel, Purged, Pushed

_OURS, _THEIRS = "refs/relay/purge/ours", "refs/relay/purge/theirs"


class Rewritten(NamedTuple):
    commit: str
    parcel: Parcel
    purged: Purged


def rewrite(
    clone: Clone, ours: str, theirs: str, pushed: Pushed, earlier: Purged, text: str, replacement: str
) -> Rewritten | None:
    """From the journal's head and the remote's, if that is known. None if neither has ever held the text."""
    repository = clone.repository
    tips = {_OURS: ours, _THEIRS: theirs or ours}
    for ref, commit in tips.items():
        repository.git("update-ref", ref, commit)
    # When old history has come back, its pages must get the names that they got the first time.
    names = repository.tree(theirs if theirs and clone.is_tainted(theirs, earlier) else ours)
    if not erase_from(repository, list(tips), names, text, replacement):
        return None
    if theirs and clone.is_tainted(_THEIRS, earlier):  # With another text, which only its own purge can remove.
        return rewrite(clone, ours, "", pushed, earlier, text, replacement)
    joined, _ = clone.joined(repository.ask("rev-parse", _OURS), repository.ask("rev-parse", _THEIRS))
    # With a commit on top, no push of the old history is a fast-forward, even where the remote never had the text.
    commit = clone.draft(joined, {}, f"{PURGE_SUBJECT}\n")

    old, new = _parents(clone, *tips.values()), _parents(clone, commit)
    on_remote = set(clone.commits(*pushed.commits))
    gone = old.keys() - new.keys()
    first = {each for each in gone if gone.isdisjoint(old[each])}
    replaced = (old.keys() - on_remote) | {*pushed.commits, *tips.values()}
    needs = {parent for each in new.keys() - on_remote for parent in new[each] if parent in on_remote}
    purged = Purged(sorted({*earlier.first, *first}), sorted({*earlier.replaced, *replaced}))
    return Rewritten(commit, clone.pack(commit, sorted(needs)), purged)


def _parents(clone: Clone, *tips: str) -> dict[str, list[str]]:
    rows = map(str.split, clone.repository.ask("rev-list", "--parents", *tips).splitlines())
    return {commit: parents for commit, *parents in rows}

"""A resolved task's post-mortem. Code writes what is on record; the model writes what it means."""

from relay.incident.postmortem.drafts import Postmortems, postmortem_name

__all__ = ["Postmortems", "postmortem_name"]

"""Relay's memory: Markdown pages in a git repository, and what is derived from them."""

from relay.graph.changes import Change, Provenance, Written
from relay.graph.commitments import Commitment, State
from relay.graph.graph import Graph, check
from relay.graph.index import Index
from relay.graph.links import Link
from relay.graph.names import Kind, page_name
from relay.graph.operations import (
    AddCommitment,
    Append,
    Bind,
    ChangeCommitment,
    Create,
    Operation,
    Replace,
    SetField,
    SetRecord,
    SetSection,
)
from relay.graph.pages import ID_KEYS, LOGIN, Entry, Page, commitments_of, id_key
from relay.graph.private import private_name
from relay.graph.problems import BadEdit, Conflict, NoSuchPage, Problem
from relay.graph.record import Record
from relay.graph.repository import Commit, initialise
from relay.graph.search import Hit

__all__ = [
    "ID_KEYS",
    "LOGIN",
    "AddCommitment",
    "Append",
    "BadEdit",
    "Bind",
    "Change",
    "ChangeCommitment",
    "Commit",
    "Commitment",
    "Conflict",
    "Create",
    "Entry",
    "Graph",
    "Hit",
    "Index",
    "Kind",
    "Link",
    "NoSuchPage",
    "Operation",
    "Page",
    "Problem",
    "Provenance",
    "Record",
    "Replace",
    "SetField",
    "SetRecord",
    "SetSection",
    "State",
    "Written",
    "check",
    "commitments_of",
    "id_key",
    "initialise",
    "page_name",
    "private_name",
]

"""Where the board shows a task or a person, rather than their wiki page."""

from collections.abc import Mapping
from urllib.parse import quote

from markupsafe import Markup

from relay.graph import Entry, Kind
from relay.web.markup import dead_link, link_to, page_url


def task_url(name: str) -> str:
    return f"/incidents/{quote(name, safe='', errors='replace')}"


def person_url(name: str) -> str:
    return f"/people/{quote(name, safe='', errors='replace')}"


def home_url(entry: Entry) -> str:
    return {Kind.TASK: task_url, Kind.PERSON: person_url}.get(entry.kind, page_url)(entry.name)


def home_link(pages: Mapping[str, Entry], name: str) -> Markup:
    return link_to(entry, home_url(entry), entry.title) if (entry := pages.get(name)) else dead_link(name)

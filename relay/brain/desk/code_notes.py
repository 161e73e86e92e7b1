"""Facts about code, worded for the model and for the first look alike."""

from relay.code import Author, Candidate, Commit, Ownership
from relay.core.text import literal
from relay.graph import Entry, Index, Kind
from relay.graph.pages import LOGIN


def ranges_of(found: Candidate) -> str:
    return f" (lines {', '.join(f'{start}-{end}' for start, end in found.ranges)})" if found.ranges else ""


def commit_row(commit: Commit, when: str = "%Y-%m-%d") -> str:
    sha = f"[{commit.sha[:10]}]({commit.url})" if commit.url else commit.sha[:10]
    return f"- {sha} {commit.at:{when}} {literal(commit.author)}: {literal(commit.subject)}"


def owners_note(ownership: Ownership, index: Index) -> str:
    declared = ", ".join(_with_page(owner, _page_of_owner(owner, index)) for owner in ownership.codeowners)
    authors = ", ".join(
        f"{_with_page(author.name, _page_of_author(author, index))} ({author.commits}, last {author.last:%Y-%m-%d})"
        for author in ownership.authors
    )
    rule = f"{declared or 'nobody'} by {literal(ownership.rule)}" if ownership.rule else "no CODEOWNERS rule"
    return f"{rule}; recent commits by {authors or 'nobody'}"


def owners_of(ownership: Ownership, index: Index) -> str:
    """In a few words: whom CODEOWNERS names, or else who has worked on it most."""
    if ownership.codeowners:
        return f"Owner: {', '.join(_with_page(owner, _page_of_owner(owner, index)) for owner in ownership.codeowners)}"
    author = next(iter(ownership.authors), None)
    return f"Mostly by {_with_page(author.name, _page_of_author(author, index))}" if author else ""


def _with_page(name: str, page: Entry | None) -> str:
    return f"[[{page.name}]]" if page else literal(name)


def _page_of_owner(owner: str, index: Index) -> Entry | None:
    if not owner.startswith("@"):
        return index.person_for("email", owner)
    login = owner[1:].casefold()
    unlinked = (entry for entry in index.shortlist(Kind.PERSON, login, 200)[0] if LOGIN not in entry.ids)
    alike = [entry for entry in unlinked if login in (entry.name, entry.title.casefold().replace(" ", ""))]
    return index.person_for(LOGIN, login) or (alike[0] if len(alike) == 1 else None)


def _page_of_author(author: Author, index: Index) -> Entry | None:
    user, _, host = author.email.partition("@")
    by_login = index.person_for(LOGIN, user.rpartition("+")[2]) if host.startswith("users.noreply.") else None
    named = [entry for entry in index.shortlist(Kind.PERSON, author.name, 20)[0] if entry.title == author.name]
    return index.person_for("email", author.email) or by_login or (named[0] if len(named) == 1 else None)

"""A sample company, read from its folder: `company.yaml`, `history.yaml`, `graph/` and `code/`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, AwareDatetime, Field, ValidationError, model_validator

from relay.core.errors import RelayError
from relay.core.git import git
from relay.sandbox.commits import commit_stream
from relay.sandbox.scenario.document import Strict

BRANCH = "main"


def _inside_repository(path: str) -> str:
    if {"", ".", "..", ".git"} & set(path.lower().split("/")) or set(path) & set('\n"\\'):
        raise ValueError(f"{path!r} is not a plain path inside code/")
    return path


_File = Annotated[str, AfterValidator(_inside_repository)]
_Identity = Annotated[str, Field(pattern=r"^[^<>\n]*$")]


class Person(Strict):
    handle: str
    name: _Identity
    role: str
    email: _Identity
    slack: str
    linear: str = ""
    github: str = ""
    guest: bool = Field(default=False, exclude=True)
    """Not a field of their page."""


class Channel(Strict):
    id: str
    name: str
    members: tuple[str, ...]
    private: bool = False
    shared: bool = False


class ExistingIssue(Strict):
    key: str
    title: str
    description: str = ""
    state: str
    priority: Literal["urgent", "high", "medium", "low", "none"] = "none"
    creator: str
    assignee: str | None = None
    labels: tuple[str, ...] = ()


class Team(Strict):
    id: str
    key: str
    name: str
    labels: tuple[str, ...] = ()
    issues: tuple[ExistingIssue, ...] = ()


class Repository(Strict):
    name: str
    url: str
    location: str = ""
    """A git repository to read, in place of `code/` and `history.yaml`."""


class Edit(Strict):
    path: _File
    before: str = ""
    after: str


class Commit(Strict):
    author: _Identity
    """A person's handle, or any name if `email` is given."""
    email: _Identity = ""
    date: AwareDatetime
    message: str
    add: tuple[_File, ...] = ()
    edit: tuple[Edit, ...] = ()


class Company(Strict):
    folder: Path
    name: str
    people: tuple[Person, ...]
    channels: tuple[Channel, ...]
    team: Team
    repository: Repository
    history: tuple[Commit, ...] = Field(default=(), min_length=1)

    @property
    def graph(self) -> Path:
        return self.folder / "graph"

    def person(self, handle: str) -> Person:
        for person in self.people:
            if person.handle == handle:
                return person
        raise RelayError(f"{self.name} has nobody called {handle}: use a handle from its company.yaml.")

    @model_validator(mode="after")
    def _handles_name_people(self) -> Self:
        used = {member for channel in self.channels for member in channel.members}
        used |= {handle for issue in self.team.issues for handle in (issue.creator, issue.assignee) if handle}
        used |= {commit.author for commit in self.history if not commit.email}
        if unknown := used - {person.handle for person in self.people}:
            raise ValueError(f"add {', '.join(sorted(unknown))} to people")
        return self


def load_company(folder: Path) -> Company:
    fields = _read_yaml(folder / "company.yaml")
    if not isinstance(fields, dict):
        raise RelayError(f"{folder / 'company.yaml'} must hold name, people, channels, team and repository.")
    if not (isinstance(repository := fields.get("repository"), dict) and repository.get("location")):
        fields["history"] = _read_yaml(folder / "history.yaml")
    try:
        return Company.model_validate(fields | {"folder": folder})
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "people"
        raise RelayError(f"Correct {place} of the company in {folder}: {problem['msg']}.") from None


def build_repository(company: Company, destination: Path) -> None:
    """Make the company's git repository, checked out, with the same hashes every time. It blocks."""
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise RelayError(f"{destination} is in use: build the repository in a new or empty folder.")
    if location := company.repository.location:
        git(company.folder, "clone", "--quiet", "--bare", "--", str(Path(location).expanduser()), str(destination))
        return
    newest_first = [_import_commit(company, commit, files) for commit, files in _rewind(company)]
    destination.mkdir(parents=True, exist_ok=True)
    # The user's own git settings could change the hashes or the line ends.
    plain = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
    git(destination, "init", "--quiet", "--template=", f"--initial-branch={BRANCH}", env=plain)
    git(destination, "fast-import", "--quiet", stdin=b"".join(reversed(newest_first)), env=plain)
    git(destination, "read-tree", "--reset", "-u", "HEAD", env=plain)


def _rewind(company: Company) -> Iterator[tuple[Commit, dict[str, str]]]:
    """Each commit, newest first, with the files that it touched as it left them."""
    files = {path: _read(company.folder / "code" / path) for commit in company.history for path in commit.add}
    for commit in reversed(company.history):
        where = f"In history.yaml, the commit of {commit.date:%Y-%m-%d}"
        touched = [*commit.add, *(edit.path for edit in commit.edit)]
        if misplaced := [path for path in touched if path not in files]:
            raise RelayError(f"{where} touches {misplaced[0]}: add each file once, before any edit to it.")
        yield commit, {path: files[path] for path in touched}
        for edit in reversed(commit.edit):
            if (count := files[edit.path].count(edit.after)) != 1:
                raise RelayError(f"{where} has an `after` that is in {edit.path} {count} times: make it match once.")
            files[edit.path] = files[edit.path].replace(edit.after, edit.before)
        files = {path: text for path, text in files.items() if path not in commit.add}


def _import_commit(company: Company, commit: Commit, files: dict[str, str]) -> bytes:
    name = next((person.name for person in company.people if person.handle == commit.author), commit.author)
    email = commit.email or company.person(commit.author).email
    return commit_stream(BRANCH, "", files, f"{name} <{email}>", commit.date, commit.message.strip() + "\n")


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise RelayError(f"The company needs {path} as a UTF-8 text file: {error}.") from None


def _read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(_read(path))
    except yaml.YAMLError as error:
        raise RelayError(f"Correct the YAML in {path}: {' '.join(str(error).split())}") from None

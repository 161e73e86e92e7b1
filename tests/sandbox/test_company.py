import ast
import re
import shutil
from pathlib import Path

import pytest
import yaml

from relay.core.errors import RelayError
from relay.core.git import git
from relay.core.links import LINK
from relay.policy.redaction import Redactor
from relay.sandbox.company import build_repository, load_company

FOLDER = Path(__file__).parents[2] / "simulations/companies/bellgrove"


@pytest.fixture(scope="module")
def company():
    return load_company(FOLDER)


@pytest.fixture(scope="module")
def repository(company, tmp_path_factory):
    destination = tmp_path_factory.mktemp("repository")
    build_repository(company, destination)
    return destination


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FOLDER, tmp_path / "company")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not {".git", "__pycache__"} & set(path.parts))
    return {path.relative_to(folder): path.read_text() for path in files}


def log(repository, *arguments):
    return git(repository, "log", *arguments).decode().splitlines()


def test_the_work_tree_is_clean_and_equals_the_code_folder(repository):
    assert contents(repository) == contents(FOLDER / "code")
    assert git(repository, "status", "--porcelain", "--branch") == b"## main\n"


def test_hashes_do_not_depend_on_line_ends_or_git_settings(repository, copy, tmp_path, monkeypatch):
    for path, text in contents(copy).items():
        (copy / path).write_text(text, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / ".gitconfig").write_text("[init]\ndefaultObjectFormat = sha256\n[core]\nautocrlf = true\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    build_repository(load_company(copy), tmp_path / "again")
    assert log(tmp_path / "again", "--format=%H") == log(repository, "--format=%H")
    assert b"\r" not in (tmp_path / "again/README.md").read_bytes()


def test_history_is_by_the_team_and_a_bot_and_ends_before_the_week(company, repository):
    team = {person.email for person in company.people}
    assert set(log(repository, "--format=%aE")) == team | {"dependabot@bots.example.com"}
    assert set(log(repository, "--format=%ae")) - set(log(repository, "--format=%aE")) == {"mwebb@mail.example.com"}
    dates = log(repository, "--reverse", "--format=%as")
    assert dates == sorted(dates)
    assert len(dates) == len(company.history)
    assert dates[-1] < "2026-03-02"


def test_an_edit_appears_as_that_commits_change(repository):
    patch = log(repository, "--patch", "--grep=Bump vite")
    assert [line for line in patch if line[:2] in ("- ", "+ ")] == ['-    "vite": "7.1.7"', '+    "vite": "7.1.11"']


def test_every_version_of_the_python_parses(repository):
    blobs = re.findall(r"(\w+) [AM]\t.*\.py$", "\n".join(log(repository, "--raw")), re.MULTILINE)
    assert len(blobs) > len(list(repository.rglob("*.py")))
    for blob in blobs:
        ast.parse(git(repository, "cat-file", "blob", blob))


def test_team_pages_agree_with_the_people_and_every_link_resolves(company):
    for person in company.people:
        front = yaml.safe_load((company.graph / f"team/{person.handle}.md").read_text().split("---\n")[1])
        assert front == person.model_dump(exclude={"handle"})
    pages = contents(company.graph)
    assert {link["target"] for text in pages.values() for link in LINK.finditer(text)} <= {page.stem for page in pages}


def test_redaction_hides_none_of_the_company():
    files = list(contents(FOLDER).values())
    assert Redactor().value(files) == files


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("company.yaml", "creator: sam", "creator: samuel", "add samuel to people"),
        ("company.yaml", "role: Founder", "job: Founder", r"people\.0\.role"),
        ("company.yaml", "people:", "people: [", r"Correct the YAML in .*company\.yaml"),
        ("history.yaml", "- README.md", "- ../company.yaml", "not a plain path"),
        ("history.yaml", "- README.md", "- MISSING.md", r"needs .*MISSING\.md"),
        ("history.yaml", "- CODEOWNERS", "- README.md", "add each file once"),
        ("code/frontend/package.json", "7.1.11", "8.0.0", r"2026-02-16 .* frontend/package\.json 0 times"),
    ],
)
def test_a_mistake_in_the_data_is_named_and_nothing_is_built(copy, tmp_path, file, old, new, message):
    (copy / file).write_text((copy / file).read_text().replace(old, new))
    with pytest.raises(RelayError, match=message):
        build_repository(load_company(copy), tmp_path / "repository")
    assert not (tmp_path / "repository").exists()


def test_a_folder_in_use_is_left_alone(company, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(RelayError, match="new or empty folder"):
        build_repository(company, tmp_path)
    assert contents(tmp_path) == {Path("README.md"): "mine"}

"""What a change must not do, whoever made it."""

from collections.abc import Callable, Sequence

from relay.code.globs import Glob
from relay.code.withheld import has_secret_name
from relay.fixer.repository import LINK, SUBMODULE, Change
from relay.fixer.terms import Failure

ALWAYS_PROTECTED = (
    ".github/",
    ".circleci/",
    ".buildkite/",
    ".gitlab-ci.yml",
    "Jenkinsfile",
    "CODEOWNERS",
    ".gitmodules",
)
"""A pushed branch runs its CI configuration, with the repository's secrets, before anyone has reviewed it."""


def check(changes: Sequence[Change], protected: Sequence[str], redact: Callable[[str], str]) -> None:
    globs = [Glob(pattern.lower()) for pattern in (*ALWAYS_PROTECTED, *protected)]

    def is_protected(change: Change) -> bool:
        return has_secret_name(change.file.path) or any(glob.matches(change.file.path.lower()) for glob in globs)

    def holds_secret(change: Change) -> bool:
        return any(redact(text) != text for text in (change.added, change.file.path))

    rules: dict[str, Callable[[Change], bool]] = {
        "touches protected paths": is_protected,
        "adds a symbolic link or a submodule": lambda change: change.mode in (LINK, SUBMODULE),
        "holds what looks like a secret": holds_secret,
    }
    for offence, applies in rules.items():
        if paths := [change.file.path for change in changes if applies(change)]:
            raise Failure(f"The change {offence}, so it is for a person to make.", "\n".join(paths))

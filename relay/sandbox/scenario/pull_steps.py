"""What the people of a scenario can do on GitHub."""

from typing import Self

from pydantic import Field, model_validator

from relay.core.errors import RelayError
from relay.sandbox.company import Edit as Change
from relay.sandbox.github import GitHubStandIn
from relay.sandbox.github.entities import Pull, Repository
from relay.sandbox.github.hub import LOGIN
from relay.sandbox.scenario.fields import StepId
from relay.sandbox.scenario.steps import Stage, Step, Text
from relay.sandbox.scenario.transcript import Said


class OpenPull(Step):
    needs = "github.repositories"

    title: Text
    description: str = ""
    edit: list[Change] = Field(min_length=1)

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        github, login = _on_github(stage, self)
        [repository] = github.repositories.values()
        branch = f"{login}/change-{len(repository.pulls) + 1}"
        await github.push(login, repository, branch, await _edited(self, repository, "HEAD", self.edit), self.title)
        self._show(stage, f"opens GitHub #{len(repository.pulls) + 1}", f"{self.title}\n\n{self.description}".strip())
        stage.pulls[self.id] = await github.open_pull(login, repository, branch, self.title, self.description)


class OnPull(Step):
    """A comment, a push or the merge, on the pull request of an earlier step."""

    needs = "github.repositories"

    pull: StepId
    text: str = ""
    edit: list[Change] = Field(default_factory=list)
    merge: bool = False

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(map(bool, (self.text, self.edit, self.merge))) != 1:
            raise ValueError("give one of `text` (a comment), `edit` (a push) and `merge: true`.")
        return self

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        github, login = _on_github(stage, self)
        if not (pull := stage.pulls.get(self.pull)) or pull.closed:
            raise RelayError(f"The step `{self.id}` needs an open pull request from `{self.pull}`. Check their order.")
        where = f"GitHub #{pull.number}"
        if self.text:
            self._show(stage, where, self.text)
            github.comment(login, pull, self.text.replace("@Relay", f"@{LOGIN}"))
        elif self.edit:
            self._show(stage, f"pushes to {where}", "\n".join(change.after for change in self.edit))
            await github.push(
                login, pull.repository, pull.branch, await _edited(self, pull.repository, pull.head, self.edit)
            )
        elif login in pull.repository.members:
            self._show(stage, f"merges {where}", pull.title)
            await _squash(stage, login, pull)
            github.close_pull(login, pull)
        else:
            raise RelayError(f"In the step `{self.id}`, a guest cannot merge. Name a member.")


def _on_github(stage: Stage, step: Step) -> tuple[GitHubStandIn, str]:
    world = stage.transcript.world
    assert world.github
    return world.github, world.company.person(step.who).github or step.who


async def _squash(stage: Stage, login: str, pull: Pull) -> None:
    """On the scenario's clock, and fetched at once, so that the next turn reads the same commit in every run."""
    storage, relay = pull.repository.storage, stage.transcript.world.relay
    assert relay
    changed = await storage.files(pull.base_commit, pull.head)
    files = {file.path: await _read(pull.repository, pull.head, file.path) for file in changed}
    message = f"{pull.title} (#{pull.number})"
    await storage.commit(pull.base, await storage.tip(pull.base), files, login, stage.clock.now(), message)
    pull.merge_commit, pull.merged_by = await storage.tip(pull.base), login
    await relay.code.library.refresh()


async def _read(repository: Repository, commit: str, path: str) -> str:
    return await repository.storage.git("show", f"{commit}:{path}") + "\n"


async def _edited(step: Step, repository: Repository, commit: str, changes: list[Change]) -> dict[str, str]:
    files: dict[str, str] = {}
    for change in changes:
        text = files.get(change.path) or await _read(repository, commit, change.path)
        if (count := text.count(change.before)) != 1:
            raise RelayError(
                f"In the step `{step.id}`, a `before` is in {change.path} {count} times: make it match once."
            )
        files[change.path] = text.replace(change.before, change.after)
    return files

"""From GitHub's deployments, releases and workflow runs to changes."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import TypeAlias

from relay.core.changes import Change, ChangeKind, other_environment_in, sounds_like_production
from relay.core.events import Ignored
from relay.platforms.github import payloads

_Deploy: TypeAlias = Callable[..., Change]


def shipped(delivery: payloads.Delivery, repository: str, workflows: Sequence[str]) -> Change | Ignored | None:
    """None for a delivery that is about something else."""
    deploy = partial(
        Change,
        kind=ChangeKind.DEPLOY,
        source="github",
        repository=repository,
        service=repository.rpartition("/")[2],
        actor=delivery.sender.login,
    )
    match delivery:
        case payloads.DeploymentDelivery():
            return _deployment(delivery.deployment, delivery.deployment_status, deploy)
        case payloads.ReleaseDelivery():
            return _release(delivery.release, deploy)
        case payloads.RunDelivery():
            return _run(delivery.workflow_run, delivery.repository.default_branch, workflows, deploy)
    return None


def _deployment(
    deployment: payloads.Deployment, status: payloads.DeploymentStatus, deploy: _Deploy
) -> Change | Ignored:
    if status.state != "success":
        return Ignored("a deployment that has not succeeded")
    service = deployment.payload.get("service") if isinstance(deployment.payload, dict) else None
    if isinstance(service, str) and service.strip():
        deploy = partial(deploy, service=service)
    if deployment.creator:
        deploy = partial(deploy, actor=deployment.creator.login)
    return deploy(
        id=f"deployment:{deployment.id}",
        at=status.created_at,
        summary=deployment.description or f"Deployed {deployment.ref or deployment.sha}",
        environment=status.environment or deployment.environment,
        revision=deployment.sha,
        url=status.log_url or status.target_url,
    )


def _release(release: payloads.Release, deploy: _Deploy) -> Change | Ignored:
    if not release.published_at:
        return Ignored("a release that is not published")
    return deploy(
        id=f"release:{release.id}",
        at=release.published_at,
        summary=f"Released {release.name or release.tag_name}",
        environment="prerelease" if release.prerelease else "",
        # Not `target_commitish`, which may be a branch.
        revision=release.tag_name,
        url=release.html_url,
        implied=True,
    )


def _run(run: payloads.Run, default_branch: str, workflows: Sequence[str], deploy: _Deploy) -> Change | Ignored:
    names = (run.name, run.path.rpartition("/")[2])
    if not any(fnmatchcase(name.casefold(), pattern.casefold()) for name in names for pattern in workflows):
        return Ignored("a workflow that `changes.workflows` does not name")
    if run.conclusion != "success" or run.event.startswith(("pull_request", "merge_group")):
        return Ignored("a workflow's run that deployed nothing to production")
    # A run has no environment. Its name may tell, or else its branch: a tag stands there too.
    released = run.head_branch == default_branch or run.event == "release" or re.match(r"v?\d+\.\d", run.head_branch)
    production = released or sounds_like_production(" ".join(names))
    return deploy(
        id=f"run:{run.id}:{run.run_attempt}",
        at=run.updated_at,
        summary=": ".join(dict.fromkeys(filter(None, (run.name, run.display_title)))),
        environment=other_environment_in(" ".join(names)) or ("" if production else _environment_of(run.head_branch)),
        revision=run.head_sha,
        url=run.html_url,
        implied=True,
    )


def _environment_of(branch: str) -> str:
    """A branch called `production` deploys there. One called `fix-prod-login` does not."""
    return branch if re.fullmatch(r"[A-Za-z]+", branch) else "branch"

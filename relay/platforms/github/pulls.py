"""`Pulls`, on GitHub."""

from collections.abc import Sequence

from relay.core.errors import RelayError, Transient
from relay.core.messages import ActKey, Outgoing, Posted
from relay.core.pulls import Diff, FileDiff, LineComment, PullRequest, inert
from relay.core.surfaces import Surface
from relay.platforms.github import payloads
from relay.platforms.github.addresses import Address
from relay.platforms.github.api import Refused
from relay.platforms.github.client import Client, marked
from relay.platforms.github.incoming import text_of
from relay.platforms.github.render import render

TITLE_CHARS = 256


class GitHubPulls(Client):
    async def pull(self, surface: Surface) -> PullRequest:
        address = self._repositories.address(surface)
        return _described(address.repository, await self._pull(address))

    async def diff(self, surface: Surface) -> Diff:
        """Always by file: GitHub refuses a whole diff past 300 files or 20,000 lines."""
        address = self._repositories.address(surface)
        pull = await self._pull(address)
        listed = await self._api.every(payloads.File, f"{address.pull}/files")
        if (await self._pull(address)).head.sha != pull.head.sha:
            raise Transient("Someone pushed to the pull request while Relay read it.")
        files = [FileDiff(file.filename, _status(file), file.patch) for file in listed if file.patch]
        skipped = [f"{file.filename} ({_status(file)}): {_why_no_lines(file)}" for file in listed if not file.patch]
        if (unlisted := pull.changed_files - len(listed)) > 0:
            skipped.append(f"{unlisted:,} more file(s): GitHub lists only the first {len(listed):,}")
        return Diff(pull.head.sha, tuple(files), tuple(skipped))

    async def review(
        self, surface: Surface, head: str, summary: Outgoing, comments: Sequence[LineComment], act: ActKey
    ) -> Posted:
        address = self._repositories.address(surface)
        path = f"{address.pull}/reviews"
        if not (review := await self._earlier(payloads.Review, path, act)):
            diff = await self.diff(surface)
            if not (head and diff.head.startswith(head)):
                raise RelayError(f"The pull request is now at {diff.head[:10]}: read its diff again, then review that.")
            for comment in comments:
                diff.check(comment)
            placed = [
                {"path": c.path, "line": c.line, "side": "LEFT" if c.side == "old" else "RIGHT", "body": render(c.body)}
                for c in comments
            ]
            body = marked(render(summary), act)
            async with act.writing("review"):
                review = await self._api.one(
                    payloads.Review, "POST", path, commit_id=diff.head, event="COMMENT", body=body, comments=placed
                )
        return Posted(id=f"PUT {path}/{review.id} {act.key}", surface=address.surface, url=review.html_url)

    async def open_draft(
        self, repository: str, branch: str, base: str | None, title: str, body: Outgoing
    ) -> PullRequest:
        repository = self._repositories.require(repository)
        if pull := await self._pull_from(repository, branch):
            return _described(repository, pull)
        try:
            pull = await self._api.one(
                payloads.Pull,
                "POST",
                f"/repos/{repository}/pulls",
                title=inert(" ".join(title.split()))[:TITLE_CHARS],
                head=branch,
                base=base or (await self._repository(repository)).default_branch,
                body=render(body),
                draft=True,
            )
        except Refused:
            # An earlier try may have landed since the look-up.
            if not (pull := await self._pull_from(repository, branch)):
                raise
        return _described(repository, pull)

    async def _pull(self, address: Address) -> payloads.Pull:
        return await self._api.one(payloads.Pull, "GET", address.pull)

    async def _pull_from(self, repository: str, branch: str) -> payloads.Pull | None:
        head = f"{repository.partition('/')[0]}:{branch}"
        pulls = await self._api.every(payloads.Pull, f"/repos/{repository}/pulls", head=head, state="all")
        return next((pull for pull in pulls if pull.head.ref == branch), None)


def _status(file: payloads.File) -> str:
    return f"{file.status} from {file.previous_filename}" if file.previous_filename else file.status


def _why_no_lines(file: payloads.File) -> str:
    if file.changes:
        return f"{file.changes:,} changed lines, too many for GitHub to show"
    return "GitHub shows no lines, so it is binary, very large or has the same content"


def _described(repository: str, pull: payloads.Pull) -> PullRequest:
    return PullRequest(
        surface=Address(repository, pull.number).surface,
        title=pull.title,
        body=text_of(pull.body),
        url=pull.html_url,
        state="merged" if pull.merged_at else "closed" if pull.state == "closed" else "draft" if pull.draft else "open",
        author=pull.user.login,
        branch=pull.head.ref,
        base=pull.base.ref,
        head=pull.head.sha,
        # Until the merge, it is that of a trial.
        merge_commit=(pull.merged_at and pull.merge_commit_sha) or "",
    )

"""GitHub's REST API, as far as Relay uses it. It has no route that merges, and it refuses to approve."""

from collections.abc import Awaitable, Callable
from functools import partial

import orjson
from aiohttp import web

from relay.core.clock import Clock
from relay.sandbox.github.attachments import Attachments
from relay.sandbox.github.entities import Comment, Pull, Repository, Spot, user_json
from relay.sandbox.github.hub import LOGIN, WEBHOOK_SECRET, Hub
from relay.sandbox.github.storage import File
from relay.sandbox.github.transport import ROUTE, serve_git
from relay.sandbox.standin import Call, Json, StandIn

TOKEN = "sandbox-github-token"
GIT_LOGIN = f"x-access-token:{TOKEN}"
BODY_CHARS = 65_536


class _Refusal(Exception):
    def __init__(self, status: int, message: str, *errors: str | Json) -> None:
        self.response = web.json_response({"message": message} | ({"errors": errors} if errors else {}), status=status)


def _valid(holds: object, error: str | Json) -> None:
    if not holds:
        raise _Refusal(422, "Validation Failed", error)


def _fields(body: Json, *required: str, optional: tuple[str, ...] = ()) -> None:
    _valid(all(body.get(name) for name in required), {"message": f"Required: {', '.join(required)}"})
    _valid(body.keys() <= {*required, *optional}, {"message": "A field is unknown"})
    _valid(len(body.get("body", "")) <= BODY_CHARS, {"message": "Body is too long"})


class GitHubStandIn(StandIn, Hub):
    def __init__(self, clock: Clock) -> None:
        StandIn.__init__(self)
        Hub.__init__(self, clock)
        self.attachments = Attachments(f"Bearer {TOKEN}")
        self._app.add_routes(self.attachments.routes())
        self.page_size = 100
        self.most_files = 3000
        self.most_patch_lines = 3000
        repo, pull = "/repos/{owner}/{repo}", r"/repos/{owner}/{repo}/pulls/{number:\d+}"
        comment = repo + r"/{kind:issues|pulls}/comments/{id:\d+}"
        for method, path, handler in (
            ("GET", "/user", self._get_user),
            ("POST", "/markdown", self._render),
            ("GET", "/users/{login}", self._get_user),
            ("GET", repo, self._get_repository),
            ("GET", repo + "/collaborators/{login}", self._check_collaborator),
            ("GET", repo + "/pulls", self._list_pulls),
            ("POST", repo + "/pulls", self._create_pull),
            ("GET", pull, self._get_pull),
            ("GET", pull + "/files", self._list_files),
            ("GET", pull + "/reviews", self._list_reviews),
            ("POST", pull + "/reviews", self._create_review),
            ("PUT", pull + r"/reviews/{id:\d+}", self._update_review),
            ("GET", repo + r"/{kind:issues|pulls}/{number:\d+}/comments", self._list_comments),
            ("POST", repo + r"/issues/{number:\d+}/comments", self._create_comment),
            ("POST", pull + r"/comments/{id:\d+}/replies", self._create_reply),
            ("PATCH", comment, self._update_comment),
            ("POST", comment + "/reactions", self._create_reaction),
        ):
            self._app.router.add_route(method, path, partial(self._serve, handler))
        self._app.router.add_route("*", ROUTE, partial(serve_git, self.repositories, GIT_LOGIN))

    async def __aexit__(self, *exception: object) -> None:
        await self.settled()
        await super().__aexit__(*exception)

    def environment(self) -> dict[str, str]:
        return {"GITHUB_TOKEN": TOKEN, "GITHUB_WEBHOOK_SECRET": WEBHOOK_SECRET, "GITHUB_API_URL": self.url}

    def location(self, repository: Repository) -> str:
        """For `[[repos]]`. It holds the login, since Relay gives GITHUB_TOKEN to git only over HTTPS."""
        return f"{self.url.replace('//', f'//{GIT_LOGIN}@')}/{repository.name}.git"

    def upload(self, repository: Repository, content: bytes, name: str = "") -> str:
        """The address to link to in a comment or a description."""
        return self.url + self.attachments.add(content, name, private=repository.private)

    async def _render(self, request: web.Request, body: Json) -> web.Response:
        _fields(body, "text", optional=("mode", "context"))
        signs = body.get("mode") == "gfm" and body.get("context", "").lower() in self.repositories
        return web.Response(text=self.attachments.rendered(self.url, body["text"] * signs), content_type="text/html")

    def _rate_limited(self, seconds: float) -> web.Response:
        response = _Refusal(403, "You have exceeded a secondary rate limit.").response
        response.headers["retry-after"] = f"{seconds:g}"
        return response

    async def _serve(
        self, handler: Callable[[web.Request, Json], Awaitable[web.Response]], request: web.Request
    ) -> web.StreamResponse:
        body = orjson.loads(await request.read() or b"{}")

        async def operate() -> web.Response:
            try:
                if request.headers.get("Authorization") != f"Bearer {TOKEN}":
                    raise _Refusal(401, "Bad credentials")
                return await handler(request, body)
            except _Refusal as refusal:
                return refusal.response

        return await self._perform(request, Call(handler.__name__[1:], {**request.match_info, **body}), operate)

    async def _get_user(self, request: web.Request, body: Json) -> web.Response:
        known = {login.lower(): login for each in self.repositories.values() for login in each.members}
        if not (login := known.get(request.match_info.get("login", LOGIN).lower())):
            raise _Refusal(404, "Not Found")
        return web.json_response(user_json(login) | {"name": None, "email": None})

    async def _get_repository(self, request: web.Request, body: Json) -> web.Response:
        return web.json_response(self._repository(request).json())

    async def _check_collaborator(self, request: web.Request, body: Json) -> web.Response:
        if request.match_info["login"] not in self._repository(request).members:
            raise _Refusal(404, "Not Found")
        return web.Response(status=204)

    async def _list_pulls(self, request: web.Request, body: Json) -> web.Response:
        state, (_, colon, branch) = request.query.get("state", "open"), request.query.get("head", "").partition(":")
        pulls = (pull.json() for pull in self._repository(request).pulls if not colon or pull.branch == branch)
        return self._page(request, [pull for pull in pulls if state in ("all", pull["state"])])

    async def _create_pull(self, request: web.Request, body: Json) -> web.Response:
        _fields(body, "title", "head", "base", optional=("body", "draft"))
        repository, head, base = self._repository(request), body["head"], body["base"]
        _valid(len(body["title"]) <= 256, {"message": "Title is too long"})
        for name in ("head", "base"):
            _valid(await repository.storage.tip(body[name]), {"field": name, "code": "invalid"})
        ahead = await repository.storage.git("rev-list", "-1", f"{base}..{head}")
        _valid(ahead, {"message": f"No commits between {base} and {head}"})
        taken = any((pull.branch, pull.base, pull.closed) == (head, base, None) for pull in repository.pulls)
        _valid(not taken, {"message": f"A pull request already exists for {request.match_info['owner']}:{head}."})
        pull = await self.open_pull(
            LOGIN, repository, head, body["title"], body.get("body", ""), base=base, draft=body.get("draft", False)
        )
        return web.json_response(pull.json(), status=201)

    async def _get_pull(self, request: web.Request, body: Json) -> web.Response:
        return web.json_response(self._pull(request).json() | {"changed_files": len(await self._files(request))})

    async def _list_files(self, request: web.Request, body: Json) -> web.Response:
        def listed(file: File) -> Json:
            patch = {"patch": file.patch} if 0 < file.changes <= self.most_patch_lines else {}
            previous = {"previous_filename": file.previous} if file.previous else {}
            return {"filename": file.path, "status": file.status, "changes": file.changes} | patch | previous

        return self._page(request, [listed(file) for file in (await self._files(request))[: self.most_files]])

    async def _list_reviews(self, request: web.Request, body: Json) -> web.Response:
        return self._page(request, [review.json() for review in self._pull(request).reviews])

    async def _create_review(self, request: web.Request, body: Json) -> web.Response:
        _fields(body, "event", "body", "commit_id", optional=("comments",))
        pull, files, comments = self._pull(request), await self._files(request), []
        _valid(body["event"] == "COMMENT", "Relay may only comment")
        _valid(body["commit_id"] == pull.head, "The commit is not the head of the pull request")
        for comment in body.get("comments", ()):
            _fields(comment, "path", "body", "line", "side")
            spot = Spot(comment["path"], comment["line"], comment["side"])
            shown = any(file.path == spot.path and file.shows(spot.side, spot.line) for file in files)
            _valid(spot.side in ("LEFT", "RIGHT") and shown, "Line could not be resolved")
            comments.append((spot, comment["body"]))
        return web.json_response(self.review(LOGIN, pull, body["body"], comments=comments).json())

    async def _update_review(self, request: web.Request, body: Json) -> web.Response:
        _fields(body, "body")
        for review in self._pull(request).reviews:
            if (review.id, review.author) == (int(request.match_info["id"]), LOGIN):
                review.body = body["body"]
                return web.json_response(review.json())
        raise _Refusal(404, "Not Found")

    async def _list_comments(self, request: web.Request, body: Json) -> web.Response:
        on_lines = request.match_info["kind"] == "pulls"
        return self._page(
            request, [each.json() for each in self._pull(request).comments if bool(each.spot) == on_lines]
        )

    async def _create_comment(self, request: web.Request, body: Json) -> web.Response:
        _fields(body, "body")
        return web.json_response(self.comment(LOGIN, self._pull(request), body["body"]).json(), status=201)

    async def _create_reply(self, request: web.Request, body: Json) -> web.Response:
        _fields(body, "body")
        first = self._comment(request)
        _valid(not first.reply_to and first.pull is self._pull(request), "Replies go to a top-level comment")
        return web.json_response(self.reply(LOGIN, first, body["body"]).json(), status=201)

    async def _update_comment(self, request: web.Request, body: Json) -> web.Response:
        _fields(body, "body")
        (comment := self._comment(request)).body = body["body"]
        return web.json_response(comment.json())

    async def _create_reaction(self, request: web.Request, body: Json) -> web.Response:
        _fields(body, "content")
        self._comment(request).reactions.add(body["content"])
        return web.json_response({"content": body["content"]}, status=201)

    def _repository(self, request: web.Request) -> Repository:
        if repository := self.repositories.get("{owner}/{repo}".format_map(request.match_info).lower()):
            return repository
        raise _Refusal(404, "Not Found")

    def _pull(self, request: web.Request) -> Pull:
        for pull in self._repository(request).pulls:
            if pull.number == int(request.match_info["number"]):
                return pull
        raise _Refusal(404, "Not Found")

    def _comment(self, request: web.Request) -> Comment:
        wanted = int(request.match_info["id"]), request.match_info.get("kind", "pulls") == "pulls"
        for pull in self._repository(request).pulls:
            for comment in pull.comments:
                if (comment.id, bool(comment.spot)) == wanted:
                    return comment
        raise _Refusal(404, "Not Found")

    async def _files(self, request: web.Request) -> list[File]:
        pull = self._pull(request)
        return await pull.repository.storage.files(pull.base_commit, pull.head)

    def _page(self, request: web.Request, items: list[Json]) -> web.Response:
        size, page = min(int(request.query.get("per_page", 30)), self.page_size), int(request.query.get("page", 1))
        response = web.json_response(items[(page - 1) * size : page * size])
        if page * size < len(items):
            response.headers["Link"] = f'<{request.url.update_query(page=page + 1)}>; rel="next"'
        return response

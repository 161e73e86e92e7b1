"""The doctor's checks of the optional services. One that is not set up gets no line."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from importlib.util import find_spec

from relay.app.connections import Connections
from relay.app.sign_in import identity_providers
from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.core.limits import SERVICE_SECONDS
from relay.core.platforms import Platforms
from relay.core.sign_in import callback_path
from relay.setup.connections import ClosedInbox, open_slack
from relay.setup.findings import Finding, tried
from relay.web.access.members import NOBODY_VOUCHES
from relay.workspace import Workspace
from relay.workspace.config import ActKind, Config
from relay.workspace.environment import Environment

TOKEN_CHARS = 20


class OptionalServices:
    """Each check is named for its part."""

    def __init__(
        self, workspace: Workspace, config: Config, environment: Environment, clock: Clock, stack: AsyncExitStack
    ) -> None:
        self._workspace = workspace
        self._config = config
        self._clock = clock
        self._connections = Connections(environment, config, ClosedInbox(), stack)

    async def github(self) -> AsyncIterator[Finding]:
        self._connections.add_github()
        pulls, repositories = self._connections.code_host, self._config.github.repositories
        for name in repositories:
            if not pulls:
                raise RelayError("relay.toml lists its repositories. Set GITHUB_TOKEN and GITHUB_WEBHOOK_SECRET.")
            yield await tried("github", pulls.audience(name), f"GITHUB_TOKEN can read {name}.")
        if (fixer := self._connections.fixer(self._workspace)) and (why := await fixer.why_unconfined()):
            yield Finding("warn", "github", f"A coding agent would not be confined: {why}")

    async def alerts(self) -> AsyncIterator[Finding]:
        if self._connections.environment.alerts and not self._config.alerts.channel:
            yield Finding("FAIL", "alerts", "Answers to alerts would go nowhere. Set `alerts.channel` in relay.toml.")
        if pager := self._connections.pager():
            yield await tried("alerts", pager.on_call(), "PAGERDUTY_API_KEY can see who is on call.")

    async def statuspage(self) -> AsyncIterator[Finding]:
        if status_page := self._connections.status_page():
            yield Finding(
                "ok", "statuspage", f"STATUSPAGE_API_KEY can read the page “{await status_page.page_name()}”."
            )
            if not self._config.approvers(ActKind.TELL_CUSTOMERS):
                yield Finding("FAIL", "statuspage", "Nobody could approve an update. Set `admins` in relay.toml.")

    async def telemetry(self) -> AsyncIterator[Finding]:
        sources = self._connections.telemetry()
        for reader in self._connections.readers.values():
            yield await tried("telemetry", reader.check(self._clock.now()), f"{reader.name} answers.")
        if (sources.metrics or sources.logs) and self._connections.environment.slack and not find_spec("matplotlib"):
            yield Finding("warn", "telemetry", "Charts will be text. For pictures: `pip install '.[charts]'`.")

    async def board(self) -> AsyncIterator[Finding]:
        environment, stack, platforms = self._connections.environment, self._connections.stack, Platforms()
        public_url, proxies = environment.public_url, environment.trusted_proxies
        if environment["SLACK_CLIENT_SECRET"] and not public_url:
            yield Finding("warn", "board", "Sign in with Slack is off. Set RELAY_PUBLIC_URL to the board's address.")
        if environment.slack_sign_in:
            slack = await stack.enter_async_context(open_slack(environment))
            platforms.chats[slack.name] = slack
        if environment.oidc and not (environment.slack or environment.linear):
            yield Finding("FAIL", "board", f"Nobody could sign in. {NOBODY_VOUCHES}")
        for provider in identity_providers(environment, platforms, stack):
            back = public_url + callback_path(provider.name)
            fine = f"{provider.title} answers for signing in. Only a sign-in can prove that it knows {back}."
            yield await tried("board", provider.check(back), fine)
        if token := environment["RELAY_API_TOKEN"]:
            if len(token) < TOKEN_CHARS:
                yield Finding("warn", "board", f"Make RELAY_API_TOKEN at least {TOKEN_CHARS} random characters long.")
            if public_url.startswith("https:") and not proxies:
                why = "Behind a proxy, anyone's wrong tokens hold up everyone's"
                yield Finding("warn", "board", f"{why}. Set RELAY_TRUSTED_PROXIES to its address.")

    async def tools(self) -> AsyncIterator[Finding]:
        toolbox = self._connections.toolbox(self._workspace)
        toolbox.start()
        await toolbox.settle(2 * SERVICE_SECONDS)
        for name, state in toolbox.health().items():
            healthy = state == "ok"
            yield Finding("ok" if healthy else "FAIL", "tools", f"{name} answers." if healthy else f"{name}: {state}")

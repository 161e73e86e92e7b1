"""The ways into the board that the environment switches on."""

from contextlib import AsyncExitStack
from typing import cast

from relay.app.connections import Connections
from relay.core.platforms import Platforms
from relay.core.sign_in import IdentityProvider
from relay.engine.journal import Journal
from relay.graph import Graph
from relay.policy.privacy import Privacy
from relay.policy.surfaces import Surfaces
from relay.web.access import Access
from relay.web.access.guesses import Guesses
from relay.web.access.members import Members
from relay.web.access.sessions import SignOuts, session_key
from relay.workspace.environment import Environment


async def open_access(connections: Connections, journal: Journal, graph: Graph) -> Access:
    environment, platforms = connections.environment, connections.platforms
    token, providers = environment["RELAY_API_TOKEN"], identity_providers(environment, platforms, connections.stack)
    return Access(
        token,
        key=await session_key(journal) if token or providers else "",
        guesses=Guesses(environment.trusted_proxies),
        sign_outs=SignOuts(journal),
        members=Members(platforms, graph.index, Privacy(graph.private, journal, Surfaces(platforms, journal))),
        providers=providers,
        public_url=environment.public_url,
    )


def identity_providers(environment: Environment, platforms: Platforms, stack: AsyncExitStack) -> list[IdentityProvider]:
    if not (environment.slack_sign_in or environment.oidc):
        return []
    from relay.platforms.openid import OpenIdProvider

    providers: list[OpenIdProvider] = []
    if environment.slack_sign_in:
        from relay.platforms.slack import SlackPlatform
        from relay.platforms.slack.sign_in import SlackSignIn

        slack = cast(SlackPlatform, platforms.chats[SlackPlatform.name])
        client = environment["SLACK_CLIENT_ID"] or "", environment["SLACK_CLIENT_SECRET"] or ""
        providers.append(SlackSignIn(environment["SLACK_ISSUER_URL"], *client, slack.team_id))
    if environment.oidc:
        client = environment["RELAY_OIDC_CLIENT_ID"] or "", environment["RELAY_OIDC_CLIENT_SECRET"] or ""
        providers.append(OpenIdProvider(environment["RELAY_OIDC_ISSUER_URL"] or "", *client))
    for provider in providers:
        stack.push_async_callback(provider.close)
    return [*providers]

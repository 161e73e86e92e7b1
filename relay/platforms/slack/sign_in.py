"""Sign in with Slack. It vouches for users of every workspace, so Relay's own has to be told from the rest."""

from collections.abc import Awaitable, Callable
from typing import Any

from yarl import URL

from relay.core.errors import RelayError
from relay.core.sign_in import Attempt, Identity
from relay.platforms.openid import Discovery, OpenIdProvider, Tokens

ISSUER = "https://slack.com"


class SlackSignIn(OpenIdProvider):
    name = "slack"
    issuer_setting = "SLACK_ISSUER_URL"
    client_settings = "SLACK_CLIENT_ID and SLACK_CLIENT_SECRET"
    bad_client = ("invalid_client_id", "bad_client_secret", *OpenIdProvider.bad_client)

    def __init__(
        self, issuer: str | None, client_id: str, client_secret: str, team_id: Callable[[], Awaitable[str]]
    ) -> None:
        super().__init__(issuer or ISSUER, client_id, client_secret)
        self.title = "Slack"
        self._team_id = team_id

    async def address(self, attempt: Attempt) -> str:
        # Only a hint, which spares people the choice of a workspace: the browser can change it.
        return str(URL(await super().address(attempt)).update_query(team=await self._team_id()))

    async def check(self, redirect_uri: str) -> None:
        await super().check(redirect_uri)
        if not redirect_uri.startswith("https://"):
            raise RelayError("Slack sends people back only to https://, even on localhost: change RELAY_PUBLIC_URL.")

    def _takes_pkce(self, found: Discovery) -> bool:
        """Slack is reported to fail on PKCE together with a secret, so only once it says that it takes it."""
        return "S256" in found.code_challenge_methods_supported

    def _takes_basic(self, found: Discovery) -> bool:
        return False

    async def _identity(self, claims: dict[str, Any], tokens: Tokens, found: Discovery) -> Identity:
        team, user = claims.get("https://slack.com/team_id"), claims.get("https://slack.com/user_id")
        if not team or team != await self._team_id():
            raise RelayError("That account is in another Slack workspace. Choose the one that Relay is in.")
        if not (user and isinstance(user, str)):
            raise RelayError("Slack did not say which user signed in.")
        return Identity(self.name, user)

"""Secrets and endpoints. A platform is on when its secrets are set."""

import re
from collections.abc import Mapping
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from urllib.parse import unquote, urlsplit

from relay.core.errors import RelayError

SECRETS = (
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "SLACK_BOT_TOKEN",
    "SLACK_SIGNING_SECRET",
    "SLACK_APP_TOKEN",
    "SLACK_CLIENT_SECRET",
    "LINEAR_WEBHOOK_SECRET",
    "LINEAR_API_KEY",
    "LINEAR_CLIENT_ID",
    "LINEAR_CLIENT_SECRET",
    "GITHUB_TOKEN",
    "GITHUB_WEBHOOK_SECRET",
    "PAGERDUTY_API_KEY",
    "PAGERDUTY_WEBHOOK_SECRET",
    "STATUSPAGE_API_KEY",
    "SENTRY_CLIENT_SECRET",
    "SENTRY_AUTH_TOKEN",
    "PROMETHEUS_TOKEN",
    "LOKI_TOKEN",
    "LAUNCHDARKLY_WEBHOOK_SECRET",
    "RELAY_ALERT_TOKEN",
    "RELAY_API_TOKEN",
    "RELAY_OIDC_CLIENT_SECRET",
)


def is_protected(url: str) -> bool:
    """Whether what is sent there is encrypted, or stays on this machine."""
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.port == 0 or parts.scheme not in ("http", "https"):
            return False
        return parts.scheme == "https" or parts.hostname == "localhost" or ip_address(parts.hostname).is_loopback
    except ValueError:
        return False


class Environment:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables = variables

    def __getitem__(self, name: str) -> str | None:
        value = self.variables.get(name, "").strip()
        if not (value.isascii() and value.isprintable()):
            raise RelayError(f"{name} holds a character that cannot be sent in a header. Copy the value again.")
        if value and name.endswith("_URL") and not value.startswith(("http://", "https://")):
            raise RelayError(f"{name} must start with https:// or http://.")
        return value or None

    @property
    def secrets(self) -> list[str]:
        return [value for name in SECRETS if (value := self[name])] + self.database_passwords

    @property
    def database_url(self) -> str:
        url = self.variables.get("RELAY_DATABASE_URL", "").strip()
        # With a bare @ or / in the password, the driver would take a part of it for the host, and name that in errors.
        if url and not (url.isprintable() and re.fullmatch(r"postgres(ql)?://([^@/]*@)?[^@]*", url)):
            raise RelayError(
                "RELAY_DATABASE_URL must be like postgresql://USER:PASSWORD@HOST/NAME, "
                "with any @ or / in the password written as %40 or %2F."
            )
        return url

    @property
    def database_passwords(self) -> list[str]:
        """As written, and as meant."""
        found = re.findall(r"://[^:@/]*:(.+)@|password=([^&]+)", self.variables.get("RELAY_DATABASE_URL", ""))
        written = [*map("".join, found), self.variables.get("PGPASSWORD", "")]
        return list(dict.fromkeys(form for password in written if password for form in (password, unquote(password))))

    @property
    def github_host(self) -> str:
        return (urlsplit(self["GITHUB_API_URL"] or "").hostname or "github.com").removeprefix("api.")

    @property
    def alerts(self) -> bool:
        return any(self[name] for name in ("RELAY_ALERT_TOKEN", "PAGERDUTY_WEBHOOK_SECRET", "SENTRY_CLIENT_SECRET"))

    @property
    def changes(self) -> bool:
        return any(self[name] for name in ("RELAY_ALERT_TOKEN", "LAUNCHDARKLY_WEBHOOK_SECRET"))

    @property
    def slack(self) -> bool:
        return self._enabled("Slack", ("SLACK_BOT_TOKEN",), ("SLACK_SIGNING_SECRET", "SLACK_APP_TOKEN"))

    @property
    def linear(self) -> bool:
        self._enabled("A Linear app", ("LINEAR_CLIENT_ID",), ("LINEAR_CLIENT_SECRET",))
        credentials = ("LINEAR_API_KEY", "LINEAR_CLIENT_ID")
        # Credentials are enough: without a webhook, Relay polls.
        return self._enabled("Linear", ("LINEAR_WEBHOOK_SECRET", *credentials), credentials)

    @property
    def github(self) -> bool:
        # The token alone is for cloning.
        secret = "GITHUB_WEBHOOK_SECRET"
        return bool(self[secret]) and self._enabled("GitHub", (secret,), ("GITHUB_TOKEN",))

    @property
    def prometheus(self) -> bool:
        return self._enabled("Prometheus", ("PROMETHEUS_URL", "PROMETHEUS_TOKEN"), ("PROMETHEUS_URL",))

    @property
    def loki(self) -> bool:
        return self._enabled("Loki", ("LOKI_URL", "LOKI_TOKEN", "LOKI_TENANT"), ("LOKI_URL",))

    @property
    def sentry(self) -> bool:
        # Sentry's own tools read SENTRY_ORG too, so alone it means nothing.
        return bool(self["SENTRY_AUTH_TOKEN"]) and self._enabled("Sentry", ("SENTRY_AUTH_TOKEN",), ("SENTRY_ORG",))

    @property
    def statuspage(self) -> bool:
        return self._enabled("Statuspage", ("STATUSPAGE_API_KEY",), ("STATUSPAGE_PAGE_ID",))

    @property
    def slack_sign_in(self) -> bool:
        # Slack's own tools read the client's variables too, so alone they mean nothing.
        client = ("SLACK_CLIENT_ID",), ("SLACK_CLIENT_SECRET",)
        wanted = bool(self.public_url) and self._enabled("Sign in with Slack", *client)
        return wanted and self._enabled("Sign in with Slack", *client, ("SLACK_BOT_TOKEN",))

    @property
    def oidc(self) -> bool:
        client = ("RELAY_OIDC_ISSUER_URL",), ("RELAY_OIDC_CLIENT_ID",), ("RELAY_OIDC_CLIENT_SECRET",)
        return self._enabled("Signing in", *client) and self._enabled("Signing in", *client, ("RELAY_PUBLIC_URL",))

    @property
    def public_url(self) -> str:
        """Where browsers reach the board, with no slash at its end."""
        url = (self["RELAY_PUBLIC_URL"] or "").rstrip("/")
        if url and not (is_protected(url) and set("/?#@ ").isdisjoint(url.partition("://")[2])):
            raise RelayError(
                "RELAY_PUBLIC_URL must be like https://relay.example.com: with no path, and http:// only for localhost."
            )
        return url

    @property
    def trusted_proxies(self) -> list[IPv4Network | IPv6Network]:
        try:
            return [ip_network(one, False) for one in (self["RELAY_TRUSTED_PROXIES"] or "").replace(",", " ").split()]
        except ValueError:
            raise RelayError("RELAY_TRUSTED_PROXIES must list addresses, such as 127.0.0.1,10.0.0.0/8.") from None

    def _enabled(self, platform: str, *needs: tuple[str, ...]) -> bool:
        """Each need is met by any one of its variables. Meeting only some of the needs is a mistake."""
        unmet = [names for names in needs if not any(self[name] for name in names)]
        if unmet and len(unmet) < len(needs):
            raise RelayError(f"{platform} is only half set up: also set {' or '.join(unmet[0])}.")
        return not unmet

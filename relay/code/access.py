"""How git reaches a repository, without its login showing in a command line, a file or a message."""

from pathlib import Path

from relay.code.sources import Remote

_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$RELAY_GIT_USER" "$RELAY_GIT_PASSWORD"; }; f'


class Access:
    def __init__(self, location: str, github_token: str | None, github_host: str) -> None:
        self._remote = remote = Remote.parse(location)
        self.url = remote.url if remote else str(Path(location).expanduser().resolve())
        self._login = remote.login if remote else None
        if remote and github_token and not remote.login and (remote.scheme, remote.host) == ("https", github_host):
            self._login = ("x-access-token", github_token)

    def environment(self, configuration: dict[str, str]) -> dict[str, str]:
        """The variables that give git that configuration, and the login."""
        settings = list(configuration.items())
        environment = {}
        if self._remote and self._login:
            # A helper is asked per host, where an extra header would follow a redirect anywhere.
            # The empty entry drops the user's own helpers, which would save the secret to disk.
            helper = f"credential.{self._remote.scheme}://{self._remote.host}.helper"
            settings += [(helper, ""), (helper, _HELPER)]
            environment = {"RELAY_GIT_USER": self._login[0], "RELAY_GIT_PASSWORD": self._login[1]}
        for number, (key, value) in enumerate(settings):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment | {"GIT_CONFIG_COUNT": str(len(settings))}

    def without_secret(self, text: str) -> str:
        """Git repeats what the server says, and a server may repeat what it was sent."""
        return text.replace(self._login[1] or self._login[0], "[secret]") if self._login else text

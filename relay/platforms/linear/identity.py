"""Who Relay is in Linear, and how a text mentions it."""

import re

from relay.platforms.linear.api import Node


class Identity:
    def __init__(self, viewer: Node, client_id: str | None) -> None:
        self.id: str = viewer["id"]
        self.name: str = viewer["name"]
        self.handle: str = viewer["displayName"]
        self.url: str = viewer["url"]
        self.app = bool(client_id or viewer["app"])
        self.has_sessions: bool = viewer["supportsAgentSessions"]
        self._ids = {self.id, client_id}
        names = "|".join(map(re.escape, sorted({self.handle, self.name}, key=len, reverse=True)))
        url = re.escape(self.url)
        self._code_or_mention = re.compile(
            rf"(?P<code>```.*?```|`[^`\n]*`)"
            rf"|(?:@?\[[^\[\]\n]{{0,200}}\]\(<?{url}>?\)|<{url}>|(?:{url}|(?<![\w/])@(?:{names}))(?![\w/-]|\.\w))"
            rf"[,:]?[ \t]*",
            re.IGNORECASE | re.DOTALL,
        )

    def is_actor(self, actor_id: str, bot_name: str | None = None) -> bool:
        """An app's acts may be put down to its user, or to its OAuth client, which has the same name."""
        return actor_id in self._ids or (self.app and bot_name == self.name)

    def mentioned_in(self, text: str) -> bool:
        return any(not match["code"] for match in self._code_or_mention.finditer(text))

    def without_mention(self, text: str) -> str:
        return self._code_or_mention.sub(lambda match: match["code"] or "", text).strip()

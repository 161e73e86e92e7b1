"""From a Slack message (its text, blocks and attachments) to Markdown."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from xml.sax.saxutils import unescape

from relay.core.text import literal
from relay.platforms.slack import forwards
from relay.platforms.slack.wire import ID, Json, Message

_CODE_OR_TOKEN = re.compile(r"```(?P<fenced>.+?)```|`(?P<code>[^`\n]+)`|<(?P<token>[^<>\n]+)>", re.DOTALL)
_TOKEN = re.compile(r"<([^<>\n]+)>")
_REFERENCE = re.compile(f"[@#]{ID}")
_PLACEHOLDER = re.compile(f"<([@#]{ID})>")
_EMPHASIS = re.compile(r"(?<![\w*~])([*~])(?=[^\s*~])([^*~\n]+)(?<=\S)\1(?![\w*~])")
_BULLET = re.compile(r"^( *)[•◦] ", re.MULTILINE)
_HELD = "\0"
_STYLES = {"code": "`", "bold": "**", "italic": "_", "strike": "~~"}


class Text:
    """A message as Markdown. Users and channels stay as `<@U1>` and `<#C1>`, since naming them takes API calls."""

    def __init__(self, message: Message) -> None:
        self.references: list[str] = []
        """The real ones: `@U1`, `#C1`. A look-alike that someone typed is not among them."""
        text = self._mrkdwn(message.text)
        # A person's rich text only repeats their text. A bot's text may be a summary of its blocks, or empty.
        repeats = bool(text) and not message.bot_id
        blocks = _lines(self._node(b) for b in message.blocks if not (repeats and b.get("type") == "rich_text"))
        text = "" if text in blocks or _only_begins_its_blocks(message) else text
        attachments = [self._attachment(each) for each in message.attachments if not forwards.is_message(each)]
        self.written = _lines([text, blocks, *attachments]).strip()
        """Without other people's messages. Slack may add those later, as previews of links."""
        self.calls = list(self.references)
        """A mention in someone else's message calls nobody."""
        self.markdown = _lines([self.written, *map(self._forward, filter(forwards.is_message, message.attachments))])

    def _mrkdwn(self, source: str) -> str:
        held: list[str] = []

        def hold(match: re.Match[str]) -> str:
            if match["token"]:
                held.append(self._token(match["token"]))
            elif match["code"]:
                held.append(f"`{self._code(match['code'])}`")
            else:
                before = "" if source[match.start() - 1 : match.start()] in ("", "\n") else "\n"
                after = "" if source[match.end() : match.end() + 1] in ("", "\n") else "\n"
                held.append(before + _fenced(self._code(match["fenced"])) + after)
            return _HELD

        source = source.replace(_HELD, "")
        prose = _BULLET.sub(r"\1- ", _EMPHASIS.sub(r"\1\1\2\1\1", _CODE_OR_TOKEN.sub(hold, source)))
        return "".join(words + kept for words, kept in zip(unescape(prose).split(_HELD), [*held, ""], strict=True))

    def _code(self, source: str) -> str:
        pieces = _TOKEN.split(source)
        return "".join(self._token(piece) if index % 2 else unescape(piece) for index, piece in enumerate(pieces))

    def _token(self, token: str) -> str:
        target, _, label = unescape(token).partition("|")
        if target.startswith("#") and label:
            return f"#{label}"
        if _REFERENCE.fullmatch(target):
            self.references.append(target)
            return f"<{target}>"
        if target in ("!here", "!channel", "!everyone"):
            return f"@{target[1:]}"
        if target.startswith("!"):
            return label or f"@{target.rpartition('^')[2]}"
        return _link(target, label)

    def _node(self, node: Any) -> str:
        """Any block or element. Kinds that hold no words, or that are new to us, give what text they have."""
        match node:
            case str():
                return node
            case list():
                return _lines(map(self._node, node))
            case {"type": "mrkdwn", "text": str(text)}:
                return self._mrkdwn(text)
            case {"type": "button", "url": str(url)}:
                return _link(url, self._node(node.get("text")))
            case {"type": "table", "rows": list(rows)}:
                return _lines(" | ".join(map(self._node, row)) for row in rows if isinstance(row, list))
            case {"type": str(kind), "elements": list(elements)} if kind.startswith("rich_text_"):
                return self._rich(kind, elements)
            case dict() if node.get("type") != "button":
                return self._node([node.get(part) for part in ("title", "text", "fields", "elements", "accessory")])
        return ""

    def _rich(self, kind: str, elements: list[Any]) -> str:
        if kind == "rich_text_list":
            return _lines(f"- {self._node(item)}" for item in elements)
        text = "".join(map(self._inline, elements))
        if kind == "rich_text_preformatted":
            return _fenced(text)
        return quoted(text) if kind == "rich_text_quote" else text

    def _inline(self, element: Any) -> str:
        match element:
            case {"type": "link", "url": str(url)}:
                return _link(url, self._node(element.get("text")))
            case {"type": "user", "user_id": str(user)}:
                return self._token(f"@{user}")
            case {"type": "channel", "channel_id": str(channel)}:
                return self._token(f"#{channel}")
            case {"usergroup_id": str(group)} | {"range": str(group)}:
                return f"@{group}"
            case {"type": "emoji", "name": str(name)}:
                return f":{name}:"
            case {"text": str(text), "style": dict(style)} if text.strip():
                marks = "".join(mark for name, mark in _STYLES.items() if style.get(name))
                return text.replace(text.strip(), f"{marks[::-1]}{text.strip()}{marks}", 1)
            case {"text": str(text)} | {"fallback": str(text)}:
                return text
        return ""

    def _forward(self, forward: Json) -> str:
        name, user = forward.get("author_name") or forward.get("author_subname"), str(forward.get("author_id") or "")
        author = literal(str(name)) if name else self._token(f"@{user}") if re.fullmatch(ID, user) else "someone"
        text = self._mrkdwn(str(forward.get("text") or ""))
        blocks = (
            block for block in forwards.within(forward, "blocks") if not (text and block.get("type") == "rich_text")
        )
        laid_out = _lines(map(self._node, blocks))
        parts = [
            "" if text in laid_out else text,
            laid_out,
            *map(self._attachment, forwards.within(forward, "attachments")),
        ]
        parts += [f"(Attached: {literal(upload.label)})" for upload in forwards.uploads_of(forward)]
        said = _lines(parts) or self._mrkdwn(str(forward.get("fallback") or ""))
        return f"{'Forwarded' if forward.get('is_share') else 'A linked message'} from {author}:\n{quoted(said)}"

    def _attachment(self, attachment: Json) -> str:
        if forwards.is_message(attachment):
            return self._forward(attachment)
        if attachment.keys() & {"from_url", "original_url", "app_unfurl_url"}:  # A link's preview.
            return ""

        def part(source: Json, name: str) -> str:
            return "" if source.get(name) is None else self._mrkdwn(str(source[name]))

        title, link, fields = part(attachment, "title"), attachment.get("title_link"), attachment.get("fields")
        lines = [part(attachment, "pretext"), _link(link, title) if isinstance(link, str) else title]
        lines.append(part(attachment, "text"))
        for field in fields if isinstance(fields, list) else ():
            if isinstance(field, dict):
                lines.append(": ".join(filter(None, (part(field, "title"), part(field, "value")))))
        lines.append(self._node(attachment.get("blocks")))
        return _lines([_lines(lines) or part(attachment, "fallback"), part(attachment, "footer")])


def _only_begins_its_blocks(message: Message) -> bool:
    """A fallback text that was cut short can end in the middle of its markup."""
    match message.blocks:
        case [{"text": {"type": "mrkdwn", "text": str(whole)}}, *_]:
            return whole.startswith(message.text)
    return False


def named(markdown: str, references: Iterable[str], names: Mapping[str, str]) -> str:
    real = set(references)
    return _PLACEHOLDER.sub(lambda match: names.get(match[1], match[1]) if match[1] in real else match[0], markdown)


def without_mention(markdown: str, user_id: str) -> str:
    return re.sub(f"<@{re.escape(user_id)}>[,:]? ?", "", markdown).strip()


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.split("\n"))


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, lines))


def _fenced(code: str) -> str:
    return "```\n" + code.strip("\n") + "\n```"


def _link(url: str, label: str) -> str:
    # Slack links whatever looks like a host or an address, such as `worker.py`; the label is then what was typed.
    if not label or url in (label, f"http://{label}", f"mailto:{label}", f"tel:{label}"):
        return label or url
    return f"[{label}]({url})"

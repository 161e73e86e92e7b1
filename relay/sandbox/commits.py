"""Commits for the sandbox's repositories, with the same hashes every time."""

from collections.abc import Mapping
from datetime import datetime

from relay.graph.repository import data, file_change


def commit_stream(
    branch: str, parent: str, files: Mapping[str, str | None], author: str, at: datetime, message: str
) -> bytes:
    """For `git fast-import`. None removes a file; with no parent it follows the stream's last commit."""
    header = f"commit refs/heads/{branch}\ncommitter {author} {at.timestamp():.0f} {at:%z}\n"
    changes = (file_change(path, None if text is None else text.encode()) for path, text in files.items())
    return b"".join([header.encode(), data(message.encode()), f"from {parent}\n".encode() if parent else b"", *changes])

"""GitHub: webhooks in, REST out."""

from relay.platforms.github.platform import GitHubPlatform

__all__ = ["GitHubPlatform"]

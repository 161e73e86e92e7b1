"""The Slack adapter."""

from relay.platforms.slack.platform import SlackPlatform

__all__ = ["SlackPlatform"]

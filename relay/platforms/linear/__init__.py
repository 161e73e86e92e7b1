"""Linear: webhooks in, GraphQL out."""

from relay.platforms.linear.platform import LinearPlatform

__all__ = ["LinearPlatform"]

"""A local Linear: its GraphQL API, its token endpoint and its webhooks."""

from relay.sandbox.linear.standin import LinearStandIn

__all__ = ["LinearStandIn"]

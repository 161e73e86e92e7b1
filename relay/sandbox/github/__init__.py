"""A strict stand-in for GitHub, over real bare git repositories."""

from relay.sandbox.github.standin import GitHubStandIn

__all__ = ["GitHubStandIn"]

"""The board on a sandbox's world, with its conversations, and the tour."""

from relay.sandbox.playground.site import playground

__all__ = ["playground"]

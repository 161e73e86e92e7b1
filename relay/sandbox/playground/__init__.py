"""The board on a sandbox's world, beside the conversations that its Slack and Linear hold."""

from relay.sandbox.playground.site import playground

__all__ = ["playground"]

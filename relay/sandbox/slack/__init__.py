"""A strict local Slack."""

from relay.sandbox.slack.standin import SlackStandIn
from relay.sandbox.slack.workspace import RELAY_USER, SlackFile, SlackMessage

__all__ = ["RELAY_USER", "SlackFile", "SlackMessage", "SlackStandIn"]

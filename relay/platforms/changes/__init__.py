"""Change webhooks: a generic one, LaunchDarkly and Unleash."""

from relay.platforms.changes.webhook import ChangeWebhooks

__all__ = ["ChangeWebhooks"]

"""Alert webhooks: Alertmanager, Grafana, PagerDuty and Sentry."""

from relay.platforms.alerts.channel import AlertChannel
from relay.platforms.alerts.webhook import AlertWebhooks

__all__ = ["AlertChannel", "AlertWebhooks"]

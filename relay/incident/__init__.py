"""The trade: alerts, chasing, who was told what, status, hand-over, post-mortems and reports."""

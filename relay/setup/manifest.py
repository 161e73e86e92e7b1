"""The Slack app's manifest."""

from typing import Any

import yaml

from relay.workspace import bundled


def _manifest() -> Any:
    return yaml.safe_load((bundled("deploy") / "slack-manifest.yaml").read_text(encoding="utf-8"))


def manifest_text() -> str:
    """Compact, so that it fits on a screen with the steps around it."""
    return yaml.safe_dump(_manifest(), sort_keys=False, default_flow_style=None, width=64).rstrip()


def manifest_scopes() -> set[str]:
    return set(_manifest()["oauth_config"]["scopes"]["bot"])

"""The Slack app's manifest."""

from typing import Any

import yaml

from relay.workspace import bundled


class _Compact(yaml.SafeDumper):
    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, flow_style=True)


def _manifest() -> Any:
    return yaml.safe_load((bundled("deploy") / "slack-manifest.yaml").read_text(encoding="utf-8"))


def manifest_text() -> str:
    """Compact, so that it fits on a screen with the steps around it."""
    return yaml.dump(_manifest(), Dumper=_Compact, sort_keys=False, width=56).rstrip()


def manifest_scopes() -> set[str]:
    return set(_manifest()["oauth_config"]["scopes"]["bot"])

import re
from pathlib import Path

import yaml

from relay.platforms.slack import receiver
from relay.sandbox.slack import rules

MANIFEST = yaml.safe_load((Path(__file__).parents[3] / "deploy/slack-manifest.yaml").read_text())
EVENTS = MANIFEST["settings"]["event_subscriptions"]["bot_events"]
SOURCE = "".join(path.read_text() for path in Path(receiver.__file__).parent.glob("*.py"))
METHODS = set(re.findall(r'\.(?:call|each)\(\s*"([\w.]+)"', SOURCE))


def test_the_manifest_subscribes_to_exactly_the_events_that_are_handled():
    handled = {*receiver.MESSAGE_EVENTS, *receiver.USER_EVENTS, *receiver.CHANNEL_EVENTS, receiver.HOME_EVENT}
    assert {event.partition(".")[0] for event in EVENTS} == handled
    assert set(EVENTS) == set(rules.EVENT_SCOPES)


def test_the_manifest_asks_for_exactly_the_scopes_that_are_used():
    used = {scope for method in METHODS for scope in rules.METHOD_SCOPES[method]}
    used |= {rules.EVENT_SCOPES[event] for event in EVENTS} - {""} | {"commands"}
    assert set(MANIFEST["oauth_config"]["scopes"]["bot"]) == used == rules.MANIFEST_SCOPES

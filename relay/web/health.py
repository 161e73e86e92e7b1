"""What `/healthz` may say of the parts that Relay depends on."""

from collections.abc import Mapping

OK, NOT_SET_UP, CONNECTING, PAUSED = "ok", "not set up", "not connected yet", "paused"


def public_health(parts: Mapping[str, str]) -> dict[str, str]:
    """Fixed words only, since a fault's message can name a path, a host or a model."""
    states = {
        name: state if state in (OK, NOT_SET_UP, CONNECTING, PAUSED) else "failing" for name, state in parts.items()
    }
    # Only a journal fault is fatal: through any other, Relay must go on accepting events.
    status = "failing" if states["journal"] != OK else OK if set(states.values()) == {OK} else "degraded"
    return {"status": status, **states}

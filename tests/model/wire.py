"""Ways for a stream to go wrong, as `send` functions for the stand-in's `Tampered`."""

import asyncio
import json

from relay.sandbox.model import frame

PING = frame({"type": "ping"})


def joined(events):
    return b"".join(map(frame, events))


def replacing(old, new):
    def send(events):
        assert old in joined(events)
        return joined(events).replace(old, new)

    return send


def hanging(after, *, pings=False):
    async def send(events):
        yield joined(events[:after]) or b"\n"
        while True:
            await asyncio.sleep(0.02 if pings else 3600)
            yield PING

    return send


def lingering(seconds, after=1, *, filler=PING):
    """It sends only `filler` for that long, and then the rest."""

    async def send(events):
        yield joined(events[:after])
        for _ in range(int(seconds / 0.02)):
            await asyncio.sleep(0.02)
            yield filler
        yield joined(events[after:])

    return send


def whole(message):
    return lambda events: json.dumps(message).encode()


_JUNK = [None, "", " ", "new_kind", "\ud83d", -1, 10**30, 1.5, float("nan"), True, [], [None], {}, {"type": None}, "{"]


def mutated(random, join=joined):
    """One to three changes to the events, and now and then one to the bytes."""

    def send(events):
        for _ in range(random.randint(1, 3)):
            at, other = random.randrange(len(events)), random.randrange(len(events))
            holder, key = random.choice(list(_fields(events[at])) or [({"": 0}, "")])
            match random.choice(["drop", "double", "swap", "invent", "remove", "remove", "junk", "junk", "junk"]):
                case "drop":
                    del events[at]
                case "double":
                    events.insert(other, events[at])
                case "swap":
                    events[at], events[other] = events[other], events[at]
                case "invent":
                    events.insert(at, {"type": "new_event", "index": 0})
                case "remove":
                    del holder[key]
                case "junk":
                    holder[key] = json.loads(json.dumps(random.choice(_JUNK)))
        body = join(events)
        at = random.randrange(len(body))
        return random.choice([body] * 6 + [body[:at], body[:at] + b"\xff\n" + body[at:]])

    return send


def _fields(value):
    for key, inner in value.items() if isinstance(value, dict) else ():
        if key != "signature":  # Nothing but the API can tell a wrong one, and the loop then starts afresh.
            yield value, key
        yield from _fields(inner)

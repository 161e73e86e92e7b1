"""The queue between the web process and the workers."""

import time

from redis import Redis

from . import config
from .models import Event

READY = "events:ready"
DELAYED = "events:delayed"
DEAD = "events:dead"

redis = Redis.from_url(config.REDIS_URL, decode_responses=True)

_RELEASE = """
local due = redis.call('ZRANGEBYSCORE', KEYS[1], 0, ARGV[1], 'LIMIT', 0, 100)
for _, event in ipairs(due) do
    redis.call('ZREM', KEYS[1], event)
    redis.call('LPUSH', KEYS[2], event)
end
"""


def enqueue(event: Event) -> None:
    redis.lpush(READY, event.dumps())


def enqueue_later(event: Event, seconds: float) -> None:
    redis.zadd(DELAYED, {event.dumps(): time.time() + seconds})


def take() -> Event | None:
    redis.eval(_RELEASE, 2, DELAYED, READY, time.time())
    item = redis.brpop([READY], timeout=1)
    return Event.loads(item[1]) if item else None


def bury(event: Event) -> None:
    redis.lpush(DEAD, event.dumps())


def depth() -> int:
    return redis.llen(READY)

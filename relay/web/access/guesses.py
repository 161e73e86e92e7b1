"""The limit on wrong tokens, for each address that they come from."""

import math
import re
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from aiohttp import web

WRONG_TOKENS = 10
WINDOW_SECONDS = 60
ADDRESSES = 10_000
_THE_REST = ""
_WITH_PORT = re.compile(r"\[(.*)\](?::\d+)?|([\d.]+):\d+")


class TooManyGuesses(Exception):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Too many wrong tokens came from your address. Try again in {seconds} s.")
        self.headers = {"Retry-After": str(seconds)}


class Guesses:
    def __init__(
        self, proxies: Sequence[IPv4Network | IPv6Network] = (), now: Callable[[], float] = time.monotonic
    ) -> None:
        self._proxies = proxies
        self._now = now
        self._wrong = OrderedDict[str, list[float]]()
        """The times of each sender's last ones. Whoever sent the latest stands last."""

    def require_allowed(self, request: web.Request) -> None:
        times = self._wrong.get(self._sender(request), [])
        if len(times) == WRONG_TOKENS and (wait := times[0] + WINDOW_SECONDS - self._now()) > 0:
            raise TooManyGuesses(math.ceil(wait))

    def count_wrong(self, request: web.Request) -> None:
        sender = self._sender(request)
        self._wrong[sender] = [*self._wrong.pop(sender, []), self._now()][-WRONG_TOKENS:]

    def _sender(self, request: web.Request) -> str:
        while self._wrong and next(iter(self._wrong.values()))[-1] + WINDOW_SECONDS <= self._now():
            self._wrong.popitem(last=False)
        address = self._client(request)
        # One IPv6 subscriber has a whole /64.
        name = str(IPv6Network((int(address), 64), strict=False) if isinstance(address, IPv6Address) else address)
        # Forgetting a sender to make room would give them a fresh allowance.
        return name if name in self._wrong or len(self._wrong) < ADDRESSES else _THE_REST

    def _client(self, request: web.Request) -> IPv4Address | IPv6Address | None:
        """Each proxy adds whom it heard from. All before the last trusted one's word is the sender's own text."""
        address, hops = _parsed(request.remote or ""), ",".join(request.headers.getall("X-Forwarded-For", ()))
        for hop in reversed(hops.split(",")):
            if not (address and any(address in proxy for proxy in self._proxies) and (earlier := _parsed(hop.strip()))):
                break
            address = earlier
        return address


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(match[1] or match[2] or "" if (match := _WITH_PORT.fullmatch(text)) else text)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address

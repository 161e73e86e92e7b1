"""Signing in as oneself. A provider says who someone is, and never whether they are a member."""

from dataclasses import dataclass
from typing import Protocol

EMAIL = "email"


@dataclass(frozen=True)
class Identity:
    kind: str
    """A chat's name, or `EMAIL`."""
    id: str
    """Their id on that chat, or their verified address."""


@dataclass(frozen=True)
class Attempt:
    """What ties a provider's answer to the browser that asked."""

    redirect_uri: str
    state: str
    nonce: str
    verifier: str


class IdentityProvider(Protocol):
    """A failure is `Transient` or a `RelayError`, in words for whoever is signing in."""

    name: str
    """In its routes."""
    title: str

    @property
    def registration(self) -> str:
        """Secret. When it changes, sessions end."""

    async def address(self, attempt: Attempt) -> str:
        """Where the browser goes to sign in."""

    async def identify(self, code: str, attempt: Attempt) -> Identity: ...

    async def check(self, redirect_uri: str) -> None:
        """As much of the set-up as can be tried with nobody signing in."""


def callback_path(provider: str) -> str:
    return f"/sign-in/{provider}/callback"

"""A session lives in its cookie. The journal holds only the key that signs them, and those that were ended early."""

import logging
import secrets
from dataclasses import dataclass
from datetime import timedelta

from relay.core.errors import Transient
from relay.core.sign_in import Identity
from relay.engine.journal import Journal

logger = logging.getLogger(__name__)

SESSION_SECONDS = 14 * 24 * 3600
_KEY, _ENDED = "session key", "ended session"


@dataclass(frozen=True)
class Session:
    id: str
    identity: Identity | None
    """None for the token."""


@dataclass(frozen=True)
class SignOuts:
    journal: Journal

    def __contains__(self, session: Session) -> bool:
        return bool(self.journal.shared(_ENDED, session.id))

    async def add(self, session: Session) -> None:
        try:
            await self.journal.share(_ENDED, session.id, True, keep=timedelta(seconds=SESSION_SECONDS))
        except Transient as error:
            logger.warning("A sign-out was not stored, so a copy of its cookie still works. %s", error)


async def session_key(journal: Journal) -> str:
    if not (key := journal.get(_KEY)):
        try:
            await journal.share(_KEY, "", key := secrets.token_urlsafe(), once=True)
            key = journal.shared(_KEY)[""]  # Another replica may have been first.
        except Transient as error:
            if journal.is_shared:
                raise
            logger.warning("Sessions on the board will end when Relay stops. %s", error)
    return str(key)

"""The failures that Relay expects. Anything else is a bug."""

import math


class RelayError(Exception):
    """Trying again will not help. The message says what is wrong and how to fix it, to a person or the model."""


class TooLarge(RelayError):
    def __init__(self, most_bytes: int) -> None:
        super().__init__(f"The file is over {most_bytes:,} bytes: send the part that matters.")


class Transient(Exception):
    """A service is down, slow or rate limiting. The act may have happened all the same."""

    def __init__(self, message: str, *, retry_after: float | None = None, retry_within: float = math.inf) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.retry_within = retry_within
        """When the wait is known to be over, so that no backoff need outlast it."""


class Unanswered(Transient):
    """The request was sent and nobody refused it, so the service may yet act on it."""


class Held(Transient):
    """The turn cannot go on yet, but wants to be woken for each new event on its surface."""


class Withheld(Held):
    """No model will come, so the turn ends with its first look."""

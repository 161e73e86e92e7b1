import random

FIRST_DELAY_SECONDS = 30
LONGEST_DELAY_SECONDS = 3600


def delay(attempt: int) -> float:
    """Seconds to wait after this attempt, with jitter so that a recovering endpoint is not hit all at once."""
    return min(FIRST_DELAY_SECONDS * 4**attempt, LONGEST_DELAY_SECONDS) * random.uniform(0.8, 1.0)

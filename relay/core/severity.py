"""How bad an incident is."""

import re
from enum import StrEnum


class Severity(StrEnum):
    """They sort worst first."""

    SEV1 = "sev1"
    SEV2 = "sev2"
    SEV3 = "sev3"
    SEV4 = "sev4"

    @classmethod
    def read(cls, text: str) -> "Severity":
        """Raises ValueError, with the cause."""
        if match := re.fullmatch(r"sev[ _-]?([1-4])", text.strip().lower()):
            return cls(f"sev{match[1]}")
        raise ValueError(f"{text[:40]!r} is not sev1, sev2, sev3 or sev4")

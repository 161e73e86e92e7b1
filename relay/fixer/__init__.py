"""Making a fix or a revert in a throwaway checkout, judging it by its result, and pushing it to a new branch."""

from relay.fixer.fixer import Fixer
from relay.fixer.terms import ChangedFile, Failed, Job, Outcome, Pushed, Settings

__all__ = ["ChangedFile", "Failed", "Fixer", "Job", "Outcome", "Pushed", "Settings"]

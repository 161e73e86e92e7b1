"""Replacing credentials with `[redacted <kind>]`.

A few credentials say what they are (`tokens`). The rest are known by where they stand: under a name (`pairs`,
`documents`), after a command's flag (`commands`) or in a set phrase (`phrases`). The place decides how much the value
must look like a secret (`names`), and `values` judges whether it does.

This runs on untrusted text before a platform gets its answer, so it must take linear time: every repetition is bounded,
or possessive and unable to start again inside what it has just scanned. Patterns left as strings are compiled on first
use, which keeps the import quick. None reads a NUL as part of a value: that is how earlier markers are hidden.
"""

from relay.policy.redaction.redactor import Redactor

__all__ = ["Redactor"]

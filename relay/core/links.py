"""The `[[page]]` link, as pages and messages write it."""

import re

LINK = re.compile(r"\[\[(?P<target>[^\[\]|#\n]{1,200})(?:#[^\[\]|\n]{0,200})?(?:\|(?P<label>[^\[\]\n]{0,200}))?\]\]")
LINK_WITH_REASON = re.compile(rf"{LINK.pattern}(?:\((?P<reason>(?:[^()\n]++|\([^()\n]*+\))*+)\))?")

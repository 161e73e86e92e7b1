"""The `[[page]]` link, as pages and messages write it."""

import re

LINK = re.compile(r"\[\[(?P<target>[^\[\]|#\n]{1,200})(?:#[^\[\]|\n]{0,200})?(?:\|(?P<label>[^\[\]\n]{0,200}))?\]\]")

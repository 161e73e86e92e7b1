"""Links, as pages and messages write them."""

import re

LINK = re.compile(r"\[\[(?P<target>[^\[\]|#\n]{1,200})(?:#[^\[\]|\n]{0,200})?(?:\|(?P<label>[^\[\]\n]{0,200}))?\]\]")
LINK_WITH_REASON = re.compile(rf"{LINK.pattern}(?:\((?P<reason>(?:[^()\n]++|\([^()\n]*+\))*+)\))?")
MARKDOWN_LINK = re.compile(
    r"(?<![\[\\])\[(?!\[[^\[\]\n]*+\]\]\()"
    r"(?P<link_text>(?:[^\[\]\\\n]|\\.|\[\[[^\[\]\n]{0,99}+\]\]|\[[^\[\]\n]{0,99}+\]){1,300}+)\]"
    r"\((?:[^()\s]|\([^()\s]*+\)){0,2000}+\)"
)
"""A path can put brackets in its text and in its address. `[[page]](reason)` is not one."""

"""The limits on input and output, each set well above real use. docs/operating.md lists them."""

BODY_BYTES = 2_000_000
JSON_NESTING = 64
MESSAGE_CHARS = 50_000
PAGE_BYTES = 1_000_000
FRONT_MATTER_NESTING = 16
TOOL_OUTPUT_CHARS = 16_000
CODE_FILE_BYTES = 1_000_000
SEARCH_SECONDS = 10
SERVICE_SECONDS = 15

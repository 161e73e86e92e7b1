"""The limits on input and output, each set well above real use. docs/operating.md lists them."""

BODY_BYTES = 2_000_000
JSON_NESTING = 64
MESSAGE_CHARS = 50_000
MESSAGE_FILES = 4
FILE_CHARS = 12_000
"""Of an attached file, shown at once."""
FILE_BYTES = 50_000_000
FILE_SECONDS = 30
IMAGE_BYTES = 3_750_000
"""The API takes 5 MB, counted in base64."""
TURN_IMAGES = 4
"""That the model may open, beyond those that it is shown."""
TURN_EVENTS = 50
TURN_CHARS = 100_000
"""Of all the events in one turn, with their files. The largest message fits, and most of a model's context is left."""
REQUEST_CHARS = 500_000
"""Of one request to the model, as JSON: about 150,000 tokens."""
READING_CHARS = 350_000
"""Once a request is this large, the model is told to finish. The rest is for its answer and for events that join."""
PAGE_BYTES = 1_000_000
PAGE_RESERVE_BYTES = 100_000
"""What a full page's front matter and commitments may add, so that its task can still be run and resolved."""
FRONT_MATTER_NESTING = 16
TOOL_OUTPUT_CHARS = 16_000
CODE_FILE_BYTES = 1_000_000
SEARCH_SECONDS = 10
SERVICE_SECONDS = 15
WRITE_SECONDS = 45
"""How long a post may take to land. Until then Relay waits for its answer, and does not send it again."""
REPORT_DAYS = 100_000
IMPORT_TABLE_BYTES = 20_000_000
IMPORT_POSTMORTEM_BYTES = 500_000
IMPORT_INCIDENTS = 10_000
TELEMETRY_DAYS = 7
TELEMETRY_QUERY_CHARS = 4_000
TELEMETRY_ANSWER_BYTES = 8_000_000
TELEMETRY_SERIES = 200
TELEMETRY_POINTS = 240
TELEMETRY_LINES = 2_000

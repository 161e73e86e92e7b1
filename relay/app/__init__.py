"""The one place that wires the parts: `connections` to outside services, `wiring` inside, and `serving`."""

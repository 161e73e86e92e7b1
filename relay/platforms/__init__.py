"""One adapter per platform: wire format in, wire format out."""

"""From a report to the commits that may have caused it, with no model."""

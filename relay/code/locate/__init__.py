"""From a report to the files that it is about, with no model."""

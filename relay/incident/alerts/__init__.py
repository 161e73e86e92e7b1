"""From many alerts to few turns."""

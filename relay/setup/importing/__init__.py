"""`relay import`: past incidents, from post-mortems and from other tools' exports."""

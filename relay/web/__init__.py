"""HTTP: the public server for webhooks and health, and a private one for the command line."""

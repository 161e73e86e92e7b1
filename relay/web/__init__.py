"""HTTP: the public server for webhooks, the board, the API and monitoring, and a private one for the command line."""

"""The studio: a local server, and the page in `web` that it serves."""

"""The server: its guard, the folder that it works in, and what routes are made of."""

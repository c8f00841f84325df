"""The server: its guards, the folder that it works in, and the routes of the frame."""

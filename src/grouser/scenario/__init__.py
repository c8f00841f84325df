"""Vehicle, ground and trial as one file, and running it."""

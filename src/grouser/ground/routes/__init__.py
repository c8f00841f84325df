"""Routes: their points and files, the line through them, and their place on the ground."""

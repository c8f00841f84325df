"""Tracks: routing, sprocket teeth, links and their contacts."""

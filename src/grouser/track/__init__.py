"""Tracks: routing, sprocket teeth, links and their contacts, and the band."""

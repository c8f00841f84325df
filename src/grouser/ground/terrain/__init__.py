"""Terrain files: reading them, describing them, and placing a start on them."""

"""Counting the cycles of loads at every step."""

"""Mobility maps: where a vehicle can go on an area, how fast, and by which way."""

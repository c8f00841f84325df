"""Tires on rigid ground and on soil."""

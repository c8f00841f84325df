"""Changing values in TOML text, and leaving every other character as it is."""

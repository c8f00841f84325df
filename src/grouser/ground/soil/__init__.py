"""Soft soil: its laws, its memory of ruts, where each soil lies, and its parameters."""

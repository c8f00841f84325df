"""Counted cycles of load as figures, tables and plots."""

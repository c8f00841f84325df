"""Sweeps: a plan of cases, the workers that run them, and the table and report that come of it."""

"""Trials of handling: the steady circle and the double lane change."""

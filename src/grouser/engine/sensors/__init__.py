"""Sensors as stages of a model: when each takes a sample, what it reads, and its noise."""

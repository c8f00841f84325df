"""Optimising: the values within bounds that give the best figures."""

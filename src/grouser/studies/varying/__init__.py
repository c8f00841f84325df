"""Varying the keys of a scenario: what plans share, and the cases of a study that chooses them as it goes."""

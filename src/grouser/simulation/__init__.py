"""The step, the state, channels and the chores that precede a run."""

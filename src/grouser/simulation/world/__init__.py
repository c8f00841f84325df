"""Many vehicles on one ground."""

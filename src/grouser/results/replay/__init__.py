"""A filmed run in three dimensions: the replay page and the animation."""

"""Natural modes, from the free motion of the model after a kick."""

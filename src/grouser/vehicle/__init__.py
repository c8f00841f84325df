"""Components and the vehicle file, assembled into one model."""

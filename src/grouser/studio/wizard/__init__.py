"""The first text of a new vehicle, from data-sheet figures, a sample or a URDF."""

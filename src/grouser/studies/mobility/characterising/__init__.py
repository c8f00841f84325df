"""Finding by simulation what a vehicle can do on each soil."""

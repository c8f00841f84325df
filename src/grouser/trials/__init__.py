"""What is asked of a vehicle, one file per trial."""

"""A vehicle as an FMI 2.0 co-simulation unit: writing the file, and what its host then runs."""

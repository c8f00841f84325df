"""The run folder, plots and the report."""

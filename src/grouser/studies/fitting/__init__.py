"""Fitting keys of a scenario to measurements: the table, the search, the standard errors and the report."""

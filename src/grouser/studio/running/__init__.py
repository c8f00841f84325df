"""Runs and drives in job processes, shown on any number of pages while they go on; and past runs."""

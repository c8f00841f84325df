"""A commented vehicle file from a few figures of a data sheet, with all else estimated."""

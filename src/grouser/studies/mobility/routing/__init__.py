"""The route of least time over a mobility map. `planning.py` is the table of contents."""

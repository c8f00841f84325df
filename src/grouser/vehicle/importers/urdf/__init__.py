"""Turning a URDF robot description into a vehicle file. `importing.py` is the table of contents."""

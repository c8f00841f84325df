"""Rubber belts: what they add to a track of links and to a band, which is their grip on the drive wheel."""

"""Terrain from points: lidar clouds and XYZ lists, each turned into a raster."""

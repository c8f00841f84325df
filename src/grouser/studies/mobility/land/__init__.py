"""What lies on the terrain: soil, land cover and roughness, from rasters and polygons."""

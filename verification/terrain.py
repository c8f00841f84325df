"""The readers and shapes of the ground."""

from verification.subject import Held, Kind, Subject

SUBJECT = Subject(
    "Terrain",
    """[Terrain](terrain.md). The rasters' check values were read directly with rasterio, on which Grouser builds too,
    so they check placement and not decoding. The roads' were decoded apart from Grouser, but not compared with the
    OpenCRG library.
    """,
    [],
    {
        "terrain/test_public_files.py": [
            Held(
                "Heights in eight public rasters (DTED, SRTM, GeoTIFF, ASCII)",
                "Check values, whose places are rounded",
                Kind.PUBLISHED,
                "50 mm",
                "test_a_grid_gives_its_check_values",
            ),
            Held(
                "Heights in six OpenCRG roads",
                "Check values",
                Kind.PUBLISHED,
                "0.001 mm",
                "test_a_grid_gives_its_check_values",
            ),
        ],
        "terrain/test_rasters.py": [
            Held(
                "Slopes of a raster in degrees",
                "Those on the ellipsoid",
                Kind.THEORY,
                "0.01%",
                "test_a_geographic_raster_of_any_size_keeps_its_slope",
            ),
            Held(
                "Slopes of a Mercator map at 60° north",
                "The projection's scale",
                Kind.THEORY,
                "0.01%",
                "test_a_projections_scale_does_not_reach_the_slope",
            ),
        ],
        "terrain/test_meshes_and_roads.py": [
            Held(
                "Heights on a curved road",
                "Its circle",
                Kind.THEORY,
                "0.05 mm",
                "test_a_curved_road_lies_on_its_circle",
            ),
        ],
        "terrain/test_shapes.py": [
            Held("Obstacles", "Their outlines", Kind.THEORY, "0.2 mm", "test_obstacles_have_their_outlines"),
            Held(
                "RMS height of a road class",
                "ISO 8608",
                Kind.PUBLISHED,
                "1%",
                "test_a_road_class_has_the_spectrum_of_iso_8608",
            ),
            Held(
                "Its spectrum, band by band",
                "ISO 8608",
                Kind.PUBLISHED,
                "12%",
                "test_a_road_class_has_the_spectrum_of_iso_8608",
            ),
        ],
        "terrain/test_driving.py": [
            Held(
                "A drive on a plane given as a file",
                "The same plane as `grade`",
                Kind.ITSELF,
                "0.2%",
                "test_a_plane_in_any_form_rides_like_the_plane",
            ),
            Held(
                "Ground force on a side slope",
                "The weight's normal part",
                Kind.THEORY,
                "0.2%",
                "test_a_vehicle_parked_on_a_side_slope_leans_with_it_and_stays",
            ),
        ],
    },
    """
    - The ground has one height at each place: there are no overhangs or tunnels.
    - A raster is bilinear between its posts, so it has no relief finer than they are apart. Add roughness for ride.
      Vertical datums are not converted, and filled voids are straight lines.
    - Roughness is a random surface of its class, not a measured road.
    - Of an OpenCRG file, the modifiers that only move the road and the options for what lies beyond its edges are
      ignored.
    """,
)

"""The measures of ride, and the record that they are taken from."""

from verification.subject import Held, Kind, Subject

SUBJECT = Subject(
    "Ride measures",
    "[Ride measures](searches.md#ride-measures) and the record. The standards' values are from public copies.",
    [],
    {
        "mobility/test_ride_measures.py": [
            Held(
                "Wk and Wd, 0.1 to 400 Hz",
                "The table of ISO 8041-1",
                Kind.PUBLISHED,
                "0.05%",
                "test_the_weightings_have_the_standards_gains",
            ),
            Held(
                "Saw-tooth bursts",
                "ISO 8041, as Project Chrono quotes it",
                Kind.PUBLISHED,
                "2%",
                "test_saw_tooth_bursts",
            ),
            Held(
                "A sine's absorbed power and dose value",
                "Worked values",
                Kind.THEORY,
                "0.3%",
                "test_a_sine_gives_its_absorbed_power_and_its_dose",
            ),
            Held(
                "A point's acceleration",
                "The second difference of its path",
                Kind.THEORY,
                "2%",
                "test_a_point_reads_the_second_derivative_of_its_path_and_gravity",
            ),
            Held(
                "Weighted RMS at 40 Hz, through the record's filter",
                "That of the hull's unfiltered path",
                Kind.ITSELF,
                "2%",
                "test_the_recorders_filter_does_not_weaken_the_measures",
            ),
        ],
        "simulation/test_recording.py": [
            Held(
                "A signal above half the sample rate",
                "Zero in the record",
                Kind.THEORY,
                "0.13% of its amplitude",
                "test_what_is_too_fast_for_the_record_does_not_alias_into_it",
            ),
        ],
    },
    """
    - The measures reach to 0.4 of the sample rate. Absorbed power is vertical only. Its filter is Project Chrono's,
      and has not been compared with Pradko and Lee's own constants.
    - The hull is rigid, and a point on it has no cushion and no occupant.
    - The samples' dampers are estimated, and so are the ride speeds that follow from them.
    """,
)

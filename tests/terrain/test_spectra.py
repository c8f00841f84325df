"""Roughness from a user's spectrum, and a ground's profile saved as a file."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.signal import welch
from terrain_files import layout

import grouser


def road(folder, text, x, y=0.0):
    (folder / "psd.csv").write_text(text)
    ground = layout(roughness={"spectrum": str(folder / "psd.csv"), "seed": 2})
    return ground.heights(np.column_stack([x, np.full(len(x), y)]))


@pytest.mark.parametrize("scale", [1, 10])  # the second has the short waves that a small robot feels
def test_the_road_has_the_tables_spectrum(tmp_path, scale):
    """The density is level up to the corner, and then falls with the third power."""
    corner, level = 0.2 * scale, 1e-3 / scale**3
    rows = f"{corner / 10},{level}\n{corner},{level}\n{10 * corner},{level / 1000}\n"
    heights = road(tmp_path, rows, np.arange(0, 6553.6, 0.025) / scale)
    # Straight pieces between the posts add a little above the table's end.
    assert heights.var() == approx(level * corner * (0.9 + 0.99 / 2), rel=0.01)
    frequencies, density = welch(heights, 40 * scale, nperseg=1 << 14)
    for low in (0.2, 0.5, 1.5, 4):
        band = (frequencies > low * corner) & (frequencies < 2 * low * corner)
        wanted = level * np.minimum(1, (corner / frequencies[band]) ** 3)
        assert np.mean(density[band] / wanted) == approx(1, rel=0.12)  # 31 segments of 16 lines scatter by 5%


def test_a_peak_between_zeros_is_a_triangle(tmp_path):
    heights = road(tmp_path, "0.1,0\n0.2,1e-4\n0.3,0\n", np.arange(0, 6553.6, 0.05))
    assert heights.var() == approx(0.5 * 0.2 * 1e-4, rel=0.01)


def test_a_peak_narrower_than_a_line_keeps_its_variance(tmp_path):
    heights = road(tmp_path, "0.50001,2\n0.50003,2\n", np.arange(0, 2000, 0.05))
    assert heights.var() == approx(2 * 0.00002, rel=0.01)


@pytest.mark.parametrize(
    ("heading", "of_x", "of_y"),
    [
        ("frequency [1/m],density [m3]", 1, 1),
        ("n (cycles/m),PSD (m^3)", 1, 1),
        ("n [cycle/m],Gd [m2/(cycle/m)]", 1, 1),
        ("n (cycle/m),Gd (mm²/(cycle/m))", 1, 1e6),
        ("omega [rad/m],Gd [m3]", math.tau, 1 / math.tau),
        ("omega [rad/m],Gd [m2/(rad/m)]", math.tau, 1 / math.tau),
        ("omega [rad/m],Gd [m3/cycle]", math.tau, 1),
        ("n [cycle/ft],Gd [ft3]", 0.3048, 0.3048**-3),
    ],
)
def test_cycles_and_radians_give_the_same_road(tmp_path, heading, of_x, of_y):
    x, rows = np.arange(100.0), [(0, 5), (0.05, 1e-3), (2, 1e-6)]
    table = "".join(f"{n * of_x!r},{g * of_y!r}\n" for n, g in rows)
    assert road(tmp_path, f"{heading}\n{table}", x) == approx(
        road(tmp_path, "0.05,1e-3\n2,1e-6", x), abs=1e-9
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.1,-30\n1,-50", "line 1.*logarithms"),
        ("1,1e-5\n0.1,1e-3", "line 2.*must rise"),
        ("0.1,1024\n2,2.5", "RMS slope.*check the units"),
        ("0.1,1e-3\n500,1e-12", "the most is 100"),
        ("0.001,1e-3\n50,1e-12", "lowest frequency can be"),
        ("Wavelength,PSD\n0.5,1e-8\n10,4e-6", "give their inverses"),
        ("f [Hz],G [m3]\n0.1,1e-3\n1,1e-5", "Hz"),
    ],
)
def test_a_spectrum_that_is_none_is_refused(tmp_path, text, message):
    with pytest.raises(grouser.InputError, match=f"psd.csv.*{message}"):
        road(tmp_path, text, np.zeros(1))


def test_a_saved_profile_is_the_same_ground(cli, tmp_path):
    (tmp_path / "psd.csv").write_text("0.05,1e-3\n2,1e-6")
    (tmp_path / "road.toml").write_text('roughness.spectrum = "psd.csv"')
    saved = cli(
        "ground", "road.toml", "--profile", "road.csv", "--length", "50 m", "--gauge", "1.5", "--json"
    )
    assert saved.json["roughness"]["rms_height"] > 0
    made = layout(roughness={"spectrum": str(tmp_path / "psd.csv")})
    read = layout(
        left=str(tmp_path / "road.csv#distance,left"), right=str(tmp_path / "road.csv#distance,right")
    )
    for y in (0.75, -0.75):
        places = np.column_stack([np.arange(10, 49, 0.02), np.full(1950, y)])  # a profile fades in over 10 m
        # Each ground has its zero at the mean height under its vehicle's start.
        assert np.ptp(read.heights(places) - made.heights(places)) < 1e-6
    for length, message in (("100 km", "give at most 4000 m"), ("3 kg", "wrong kind"), ("9", "another name")):
        assert message in cli("ground", "road.toml", "--profile", "road.csv", "--length", length).err

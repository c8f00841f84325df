"""The contract of the ground query, for every kind of uneven ground."""

import numpy as np
import pytest
from scipy.signal import coherence, welch
from terrain_files import layout, plate, write_crg, write_obj, write_tiff

from grouser.ground.asking import ask

OBSTACLES = [
    {"kind": "half-round", "at": 4, "height": 0.3},
    {"kind": "step", "at": 5, "height": 0.4, "length": 1, "side": "left"},
    {"kind": "gap", "at": 6.5, "length": 0.5, "depth": 0.6},
    {"kind": "ditch", "at": 7.5, "length": 1, "depth": 0.7, "bottom": 0.2},
    {"kind": "ramp", "at": 8.7, "length": 1, "height": 0.3},
]
ROUGH = {"iso_class": "E", "seed": 3}


def raster(folder, **keys):
    heights = np.random.default_rng(1).normal(100, 0.15, (80, 80)) + 0.1 * np.arange(80)
    file = write_tiff(folder / "a.tif", heights, 10, 60, 1e-5, "EPSG:4326")
    return layout(file, start=[60.0003, 10.0002], heading="50 deg", **keys)


def road(folder):
    grid = np.random.default_rng(2).normal(0, 0.05, (90, 21))
    file = write_crg(folder / "a.crg", grid, 0.25, 5, phi=0.01 * np.arange(90), banking=0.1, slope=0.05)
    return layout(file, start=[4, 0])


def mesh(folder, **keys):
    faces = [
        plate(-5, 15, -5, 5),
        plate(4, 6, -1, 1, lambda x, y: 0.5),
        plate(5, 8, 0, 3, lambda x, y: x / 4 - 1),
    ]
    faces += [plate(9, 9.02, -3, 3, lambda x, y: 20 * (x - 9)), plate(9.02, 12, -3, 3, lambda x, y: 0.4)]
    return layout(write_obj(folder / "a.obj", faces), start=[0, 0], heading="5 deg", **keys)


GROUNDS = {
    "raster": raster,
    "road": road,
    "mesh": mesh,
    "rough": lambda folder: layout(roughness=ROUGH),
    "obstacles": lambda folder: layout(obstacles=OBSTACLES),
    "rough mesh": lambda folder: mesh(folder, roughness=ROUGH),
    "all on a raster": lambda folder: raster(folder, roughness=ROUGH, obstacles=OBSTACLES),
    "obstacles on waves": lambda folder: layout(amplitude=0.2, wavelength=3, obstacles=OBSTACLES),
}


def points_near_surface(ground, count=40_000):
    """In the ground frame, from a hair's breadth to half a metre above and below the surface."""
    random = np.random.default_rng(0)
    places = random.uniform((0, -2), (10, 2), (count, 2))
    above = random.choice([-1, 1], count) * 10 ** random.uniform(-4, -0.3, count)
    ground.site.load_near(places, 2.0)
    return np.column_stack([places, ground.heights(places) + above]) @ ground.tilt


@pytest.mark.parametrize("name", GROUNDS)
def test_an_answer_holds_as_far_as_its_reach(name, tmp_path):
    ground = GROUNDS[name](tmp_path)
    points = points_near_surface(ground)
    first = ask(ground.shape, points)
    moves = np.random.default_rng(1).normal(size=points.shape)
    moves *= (0.999 * np.minimum(first["reach"], 1) / np.linalg.norm(moves, axis=1))[:, None]
    second = ask(ground.shape, points + moves)
    foretold = first["depth"] - np.sum(first["normal"] * moves, axis=1)
    assert not second["is_unknown"].any()
    # A plane may leave each of two layers by 1e-6 m. Deep down, the normal's turn over that reach adds a little.
    error = np.abs(np.maximum(foretold, 0) - np.maximum(second["depth"], 0))
    assert np.all(error <= 2e-6 + 2e-3 * np.maximum(foretold, 0))
    # And the reach is of use: well above the ground it is a fair share of the height.
    high = first["depth"] < -0.05
    assert np.median(first["reach"][high] / -first["depth"][high]) > 0.1


@pytest.mark.parametrize("name", GROUNDS)
def test_a_shallow_point_moved_by_its_depth_along_its_normal_is_on_the_surface(name, tmp_path):
    ground = GROUNDS[name](tmp_path)
    points = points_near_surface(ground)
    first = ask(ground.shape, points)
    shallow = (first["depth"] > 0) & (first["depth"] < 1e-3) & (first["reach"] > first["depth"])
    second = ask(ground.shape, points + first["normal"] * first["depth"][:, None])
    assert shallow.sum() > 1000
    assert np.abs(second["depth"][shallow]).max() < 2e-6
    assert np.linalg.norm(first["normal"], axis=1) == pytest.approx(1)


@pytest.mark.parametrize("kind", ["obstacle", "mesh", "obstacle on a slope", "mesh under roughness"])
def test_a_vertical_face_pushes_back_horizontally(kind, tmp_path):
    step = {"kind": "step", "at": 4, "height": 0.5}
    block = write_obj(tmp_path / "a.obj", [plate(-5, 9, -5, 5), plate(4, 9, -5, 5, lambda x, y: 0.5)])
    slope = write_obj(tmp_path / "b.obj", [plate(-5, 9, -5, 5, lambda x, y: 0.02 * x + 0.1 * y)])
    placed = {"start": [0, 0], "heading": 0}
    ground = {
        "obstacle": lambda: layout(obstacles=step),
        "mesh": lambda: layout(block, **placed),
        "obstacle on a slope": lambda: layout(slope, obstacles=step, **placed),
        "mesh under roughness": lambda: layout(block, roughness={"iso_class": "B"}, **placed),
    }[kind]()
    answers = ask(ground.site.shape, np.array([[4.002, 0.3, 0.3], [3.99, 0.3, 0.3]]))
    assert answers["normal"][0] == pytest.approx([-1, 0, 0], abs=1e-6)
    assert answers["depth"][0] == pytest.approx(0.002)
    assert answers["depth"][1] < 0
    assert answers["reach"][1] <= 0.01 + 1e-9


def test_the_foot_of_a_wall_pushes_both_back_and_up():
    answers = ask(
        layout(obstacles={"kind": "step", "at": 4, "height": 0.5}).shape, np.array([[4.003, 1, -0.004]])
    )
    assert answers["normal"][0] * answers["depth"][0] == pytest.approx([-0.003, 0, 0.004], abs=1e-8)


def test_obstacles_have_their_outlines():
    x = np.array([3.9, 4.3, 4.45, 5.5, 6.2, 6.7, 7.7, 8.0, 9.2, 500])
    right = [0, 0.3, np.sqrt(0.3**2 - 0.15**2), 0, 0, -0.6, -0.35, -0.7, 0.15, 0.3]
    ground = layout(obstacles=OBSTACLES)
    assert ground.heights(np.column_stack([x, -np.ones(10)])) == pytest.approx(right, abs=2e-4)  # chords
    assert ground.heights(np.array([[5.5, 1.0]])) == pytest.approx(0.4)


def test_overlapping_steps_make_stairs():
    ground = layout(obstacles=[{"kind": "step", "at": 4 + 0.3 * i, "height": 0.2} for i in range(3)])
    assert ground.heights(np.array([[4.1, 0], [4.4, 0], [5, 0]])) == pytest.approx([0.2, 0.4, 0.6])


@pytest.mark.parametrize(("iso_class", "level"), [("A", 16e-6), ("D", 1024e-6)])
def test_a_road_class_has_the_spectrum_of_iso_8608(iso_class, level):
    x = np.arange(0, 6553.6, 0.02)
    ground = layout(roughness={"iso_class": iso_class, "seed": 7})
    left, right = (ground.heights(np.column_stack([x, np.full(len(x), y)])) for y in (1.1, -1.1))
    assert left.std() == pytest.approx(np.sqrt(level * 0.01 * (1 / 0.011 - 1 / 2.83)), rel=0.01)
    frequencies, density = welch(left, 50, nperseg=1 << 14)
    for low in (0.04, 0.16, 0.64, 1.35):
        band = (frequencies > low) & (frequencies < 2 * low)
        # 39 overlapping segments of at least 13 lines scatter by about 5%.
        assert np.mean(density[band] * (frequencies[band] / 0.1) ** 2) == pytest.approx(level, rel=0.12)
    frequencies, alike = coherence(left, right, 50, nperseg=1 << 14)
    assert alike[(frequencies > 0.012) & (frequencies < 0.025)].mean() > 0.85
    assert alike[(frequencies > 0.5) & (frequencies < 2.8)].mean() < 0.25


def test_the_seed_decides_the_road():
    places = np.column_stack([np.arange(50.0), np.zeros(50)])
    a, again, b = (layout(roughness={"iso_class": "C", "seed": seed}).heights(places) for seed in (1, 1, 2))
    assert np.array_equal(a, again)
    assert np.abs(a - b).max() > 0.01

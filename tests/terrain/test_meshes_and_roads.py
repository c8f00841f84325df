import json

import numpy as np
import pytest
import trimesh
from terrain_files import (
    facts,
    height,
    layout,
    plate,
    source,
    write_crg,
    write_dted,
    write_obj,
    write_png,
    write_tiff,
)

from grouser.files.errors import InputError, Refusal
from grouser.ground.description import describe_place


def export(folder, name):
    """A box that is 40 m by 8 m, with its top at z = 1.5 m."""
    box = trimesh.creation.box(bounds=[(0, 0, -1), (40, 8, 1.5)])
    if "gl" in name:
        box.vertices = box.vertices[:, [0, 2, 1]] * (1, 1, -1)
    data = box.export(file_type="stl_ascii" if name == "text.stl" else name.partition(".")[2])
    for part, content in data.items() if isinstance(data, dict) else [(name, data)]:
        (folder / part).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("name", ["a.obj", "binary.stl", "text.stl", "a.glb", "model.gltf"])
def test_each_mesh_format_gives_the_same_ground(tmp_path, name):
    found = facts(export(tmp_path, name))
    assert (found["extent"], found["faces"]) == ({"x": [0, 40], "y": [0, 8]}, 12)
    assert height(tmp_path / name, 39, 7) == pytest.approx(1.5)
    assert (found["start"][1], found["heading"]) == (4, 0)
    assert found["start"][0] < 5


def test_a_mesh_takes_a_unit_and_an_up_axis(tmp_path):
    file = write_obj(tmp_path / "a.obj", [[(x, 250, -y) for x, y, _ in plate(0, 9000, 0, 9000)]])
    with pytest.raises(InputError, match='up = "y"'):
        facts(file)
    assert height(file, 8, 8, unit="mm", up="y") == pytest.approx(0.25)


def test_the_notch_of_a_concave_face_is_not_roofed_over(tmp_path):
    outline = [(0, 0), (9, 0), (9, 9), (6, 9), (6, 3), (3, 3), (3, 9), (0, 9)]
    for first in range(8):
        face = [(x, y, 1) for x, y in outline[first:] + outline[:first]]
        file = write_obj(tmp_path / "a.obj", [face[:: 1 if first % 2 else -1], plate(0, 9, 0, 9)])
        assert [height(file, x, 5) for x in (1, 4, 5.5, 8)] == pytest.approx([1, 0, 0, 1])


def test_gltf_reads_buffers_from_its_own_folder_only(tmp_path):
    (tmp_path / "in").mkdir()
    document = json.loads(export(tmp_path, "model.gltf").read_text())
    for buffer in document["buffers"]:
        buffer["uri"] = "../" + buffer["uri"]
    (tmp_path / "in" / "a.gltf").write_text(json.dumps(document))
    with pytest.raises(InputError, match="not a file in its own folder"):
        facts(tmp_path / "in" / "a.gltf")


@pytest.mark.parametrize("encoding", ["LRFI", "LDFI", "KRBI", "KDBI"])
@pytest.mark.parametrize("columns", [2, 11])
def test_each_road_encoding_gives_grid_slope_and_banking(tmp_path, encoding, columns):
    grid = np.random.default_rng(0).normal(0, 0.02, (23, columns))
    grid[-1] = np.nan
    file = write_crg(
        tmp_path / "a.crg", grid, 0.5, 2, encoding, "REFERENCE_LINE_START_Z = 7", slope=0.1, banking=-0.03
    )
    answer = describe_place(source(file), np.array([4.0, 2.0]))
    assert answer["grid_height"] == pytest.approx(grid[8, -1], abs=1e-7)
    assert answer["height"] == pytest.approx(grid[8, -1] + 7 + 0.4 - 0.06, abs=1e-6)
    assert facts(file)["voids"] == columns
    with pytest.raises(Refusal, match="void at u 11"):
        height(file, 11, 0)


def test_a_curved_road_lies_on_its_circle(tmp_path):
    """Its height is u / 10 + v / 5, on a left-hand bend of 20 m radius."""
    u = 0.1 * np.arange(900)
    file = write_crg(
        tmp_path / "a.crg", np.zeros((900, 2)), 0.1, 3, phi=(u - 0.05) / 20, slope=0.1, banking=0.2
    )
    ground = layout(file, start=[5.05, 0])
    along, v = np.linspace(0, 80, 50), np.linspace(-2.9, 2.9, 50)
    places = np.column_stack([(20 - v) * np.sin(along / 20), 20 - (20 - v) * np.cos(along / 20)])
    # Chords of 0.1 m lie within 0.06 mm of the circle.
    assert ground.heights(places) + ground.datum == pytest.approx((along + 5.05) / 10 + v / 5, abs=5e-5)
    assert ground.site.to_file(places) == pytest.approx(np.column_stack([along + 5.05, v]), abs=0.02)
    assert np.isnan(ground.heights(np.array([[0, 3.1], [0, 20]]))).all()


def test_a_road_applies_its_modifiers(tmp_path):
    grid = np.tile([np.nan, 0.1, 0.2], (30, 1))
    mods = "$ROAD_CRG_MODS\nSCALE_Z_GRID = 2\nSCALE_WIDTH = 2\nGRID_NAN_MODE = 2"
    file = write_crg(tmp_path / "a.crg", grid, 1, 1, keys=mods)
    assert [height(file, 3, v) for v in (-2, 1)] == pytest.approx([0.2, 0.3])


def test_a_road_starts_where_the_vehicle_first_fits(tmp_path):
    grid = np.zeros((60, 5))
    grid[:4] = np.nan
    assert layout(write_crg(tmp_path / "a.crg", grid, 1, 2)).start.place == pytest.approx((6.6, 0), abs=0.16)


def every_kind_of_file(folder):
    heights = np.random.default_rng(0).uniform(0, 255, (121, 121))
    grid = folder / "a.asc"
    np.savetxt(
        grid, heights, header="ncols 121\nnrows 121\nxllcorner 0\nyllcorner 0\ncellsize 1", comments=""
    )
    np.zeros(1201**2, ">i2").tofile(folder / "N45E010.hgt")
    yield from (grid, folder / "N45E010.hgt", write_dted(folder / "a.dt0", heights))
    yield from (
        write_tiff(folder / "a.tif", heights),
        write_tiff(folder / "b.tif", heights, compress="deflate"),
    )
    yield write_png(folder / "a.png", heights[None].astype("u1"))
    yield from (export(folder, name) for name in ("binary.stl", "text.stl", "a.glb", "model.gltf"))
    yield from (write_crg(folder / f"{code}.crg", heights / 999, 1, 2, code) for code in ("LRFI", "KRBI"))


def test_a_truncated_file_is_refused_by_name(tmp_path):
    for path in every_kind_of_file(tmp_path):
        whole = path.read_bytes()
        for share in (0, 0.01, 0.5, 0.98):
            path.write_bytes(whole[: int(share * len(whole))])
            with pytest.raises(InputError, match=path.name):
                height(path, 1, 1, **({"cell": 1, "height_range": 1} if path.suffix == ".png" else {}))


@pytest.mark.parametrize("ending", ["v 1 2", "f 1 2", "f 1 2 9", "v 1 2 x", "\x7f\x03"])
def test_a_damaged_obj_is_refused_with_its_line(tmp_path, ending):
    file = write_obj(tmp_path / "a.obj", [plate(0, 9, 0, 9)])
    file.write_text(file.read_text() + ending)
    with pytest.raises(InputError, match=r"a\.obj: .*line 6"):
        facts(file)

"""Forms, problems, drawings and figures of a text, as the server makes them."""

import json
import random
import tomllib
from typing import Annotated, Literal

import numpy as np
import pytest

from grouser.files.documents import read_document
from grouser.files.errors import InputError
from grouser.files.library import SHIPPED
from grouser.files.series import Series, series
from grouser.files.specs import quantity
from grouser.multibody.drawn_tree import DrawnTree
from grouser.multibody.packing import PackedTree
from grouser.numerics import compiling
from grouser.scenario.checking import check
from grouser.studio.editing.checking import check_text, checked
from grouser.studio.editing.forms.fields import node_at
from grouser.studio.editing.text.edits import Edit, apply_edits
from grouser.studio.editing.views import view_of, without_strays
from grouser.trials.driving.straight import Straight
from grouser.trials.registry import TRIALS
from grouser.vehicle.vehicle import read_vehicle

SCENARIO = """\
vehicle = "robot"
trial = "route"
speed = [["0 s", "0 km/h"], ["5 s", "3.6 km/h"]]
soil = { base = "clay", cohesion = "30 kPa" }
route = { points = [[0, 0], { at = [20, 0] }] }
driveline = { extends = "electric" }
set.vehicle.hull.mass = "30 kg"

[[ground.obstacles]]
kind = "step"
at = "5 m"
height = "50 mm"
"""


def sample(name):
    return (SHIPPED / "vehicles" / f"{name}.toml").read_text(encoding="utf-8")


def view(text, name="a.toml", side="left"):
    return json.loads(json.dumps(view_of(text, "", str(name), side), default=str))


def field(shown, key):
    return node_at(shown["form"], tuple(int(part) if part.isdigit() else part for part in key.split(".")))


def fields(node):
    yield node
    for child in node.get("children", ()):
        yield from fields(child)


def changed(text, key, value):
    return apply_edits(text, [Edit(tuple(int(p) if p.isdigit() else p for p in key.split(".")), value)])


def test_every_key_of_the_library_has_a_field_and_no_kernel_is_needed(monkeypatch):
    monkeypatch.setattr(
        compiling.Kernel, "promised_address", property(lambda kernel: pytest.fail(kernel.name))
    )
    monkeypatch.setattr(compiling.Kernel, "__call__", lambda kernel, *_: pytest.fail(kernel.name))
    chosen = [
        *SHIPPED.glob("vehicles/*"),
        *SHIPPED.glob("rigs/*"),
        *SHIPPED.glob("areas/*"),
        *SHIPPED.glob("routes/*"),
    ]
    chosen += [
        SHIPPED / f"{name}.toml" for name in ("soils/clay", "drivelines/planetary", "components/turret")
    ]
    for name, text in [("a.toml", SCENARIO), *((path, path.read_text(encoding="utf-8")) for path in chosen)]:
        shown = view(text, name)
        assert shown["problems"] == [], name
        assert [node["path"] for node in fields(shown["form"]) if node.get("stray")] == [], name
        if shown["kind"] == "vehicle":
            assert [
                node["path"] for node in fields(shown["form"]) if node["kind"] == "raw" and node.get("set")
            ] == []
            labels = [handle["label"] for handle in shown["drawing"]["handles"]]
            assert len(labels) == len(set(labels)) > 1 and shown["figures"], labels


def test_a_text_with_any_wrong_value_still_has_its_form():
    chance = random.Random(0)
    texts = [SCENARIO, *map(sample, ("robot", "wheel"))]
    paths = {text: [node["path"] for node in fields(view(text)["form"])][1:] for text in texts}
    wrong = [
        0,
        "x",
        True,
        [],
        {},
        [[]],
        [1, {}],
        {"a": [1]},
        [{"a": 1}],
        "1e999 m",
        "a.csv",
        [[1, 2], [0, "x"]],
    ]
    for _ in range(40):
        text = chance.choice(texts)
        path = chance.choice([path for path in paths[text] if len(path) < 4])
        try:
            text = apply_edits(text, [Edit(tuple(path), chance.choice(wrong))])
        except InputError:  # an entry of a list that the file lacks
            continue
        assert view(text)["form"], text


def test_a_new_key_of_a_spec_gets_its_field_by_itself(monkeypatch):
    class Towing(Straight):
        pull: Annotated[float, quantity("N", above=0)] = 500.0
        hitch: Literal["ball", "pintle"] = "ball"
        gusts: Annotated[Series, series(("s",), "m/s")] | None = None

    monkeypatch.setitem(TRIALS, "towing", Towing)
    shown = view(
        'vehicle = "robot"\ntrial = "towing"\npull = "-2 lbf"\ngusts = [[0, "36 km/h"], ["1 min", 0]]'
    )
    assert "towing" in field(shown, "trial")["choices"] and field(shown, "hitch")["choices"] == [
        "ball",
        "pintle",
    ]
    pull, gusts = field(shown, "pull"), field(shown, "gusts")
    assert (pull["text"], pull["shown"], pull["hint"]) == ("-2", "lbf", "500 N")
    assert pull["si"] == pytest.approx(-2 * 4.4482216)
    assert np.allclose(gusts["points"], [[0, 10], [60, 0]]) and (
        gusts["x"]["shown"],
        gusts["y"]["shown"],
    ) == ("min", "km/h")
    assert [(problem["path"], problem["line"]) for problem in shown["problems"]] == [(["pull"], 3)]


def test_a_users_component_is_offered_with_its_parameters(tmp_path):
    (tmp_path / "soft-wheel.toml").write_text(
        'extends = "fixed-wheel"\nkind = "suspension"\n[parameters]\n'
        'ballast = { unit = "kg", default = "2 lb", doc = "in the rim" }\n'
        'wheel_mass.default = "0.5 + ballast"\n'
    )
    name, key = tmp_path / "a.toml", "track.suspension.0"
    choices = field(view(sample("robot"), name), f"{key}.component")["choices"]
    assert {"soft-wheel", "torsion-arm"} <= set(choices) and "roller" not in choices
    shown = view(changed(sample("robot"), f"{key}.component", "soft-wheel"), name)
    ballast = field(shown, f"{key}.ballast")
    assert (ballast["hint"], ballast["shown"], ballast["help"], ballast["stations"]) == (
        "2",
        "lb",
        "In the rim",
        4,
    )
    assert field(shown, f"{key}.radius")["required"] and shown["problems"] == []


def test_a_default_that_is_arithmetic_is_shown_by_its_value():
    text = changed(sample("carrier"), "track.rollers", [{"x": [-1.5, -2.5], "z": 0.2, "radius": 0.05}])
    text = changed(changed(text, "track.link.width", "400 mm"), "track.right.link.width", "300 mm")
    shown = view(text)
    both, right = (field(shown, f"{table}.rollers.0.width") for table in ("track", "track.right"))
    assert (both["hint"], right["hint"], right["shown"]) == ("0.15 to 0.2", "0.15", "m")
    assert right["help"].endswith("given, track_width / 2")


def test_a_curve_starts_from_a_default_in_its_own_unit(tmp_path):
    (tmp_path / "fan.toml").write_text(
        'extends = "turret"\nkind = "part"\nparameters.speed.default = "30 rpm"'
    )
    shown = view(changed(sample("robot"), "parts.fan", {"component": "fan"}), tmp_path / "a.toml")
    speed = field(shown, "parts.fan.speed")
    assert (speed["constant"]["si"], speed["y"]["shown"]) == (pytest.approx(np.pi), "rpm")


def test_inherited_values_are_shown_and_can_be_changed_in_part():
    right = field(view(sample("carrier")), "track.right.suspension.0.damping.2")
    assert (right["text"], right["hint"], right["shown"]) == ("", "500", "N m s/rad")
    seed = Edit(tuple(right["seed"]["path"]), right["seed"]["value"])
    text = apply_edits(sample("carrier"), [seed, Edit(tuple(right["path"]), si=600.0, unit="N m s/rad")])
    rates = ", ".join(f'"{rate} N m s/rad"' for rate in (1200, 1200, 600, 500, 1200))
    assert text == f"{sample('carrier')}suspension.damping = [{rates}]\n"

    shown = view(SCENARIO)
    clay = read_document(SHIPPED / "soils" / "clay.toml").data
    assert f"{field(shown, 'soil.friction_angle')['hint']} deg" == clay["friction_angle"]
    assert field(view(sample("tank")), "track.link.width")["si"] == 0.63


def test_an_inherited_engine_curve_has_the_points_that_the_run_will_have():
    shown = view('vehicle = "carrier"\ntrial = "straight"\ndriveline = { extends = "planetary" }')
    curve = field(shown, "driveline.engines.engine.full_torque")
    speed, torque = curve["points"][-1]
    assert speed * torque == pytest.approx(162e3) and curve["x"]["shown"] == "rpm" and curve["inherited"]


def test_a_dampers_table_has_the_units_of_its_joint_and_a_file_is_read(tmp_path):
    (tmp_path / "damper.csv").write_text("rate [deg/s],torque [kN m]\n-90,-2\n0,0\n90,1\n")
    force = {"law": "table", "joint": "suspension1.arm", "against": "velocity", "table": "damper.csv"}
    shown = view(changed(sample("carrier"), "track.forces.shock", force), tmp_path / "a.toml")
    curve = field(shown, "track.forces.shock.table")
    assert (curve["x"]["unit"], curve["y"]["unit"], curve["file"], shown["problems"]) == (
        "rad/s",
        "N m",
        "damper.csv",
        [],
    )
    assert np.allclose(curve["points"], [[-np.pi / 2, -2e3], [0, 0], [np.pi / 2, 1e3]])


def test_a_force_that_is_being_made_offers_the_joints_and_takes_the_units_of_the_chosen_one():
    force = {"law": "table", "joint": "idler.carrier", "against": "velocity"}
    shown = view(changed(sample("carrier"), "track.forces.shock", force))
    assert {"idler.carrier", "suspension5.arm"} <= set(field(shown, "track.forces.shock.joint")["choices"])
    assert [field(shown, "track.forces.shock.table")[axis]["unit"] for axis in "xy"] == ["m/s", "N"]


def test_a_generated_pocket_written_out_as_points_gives_the_same_teeth():
    teeth = field(view(sample("carrier")), "track.sprocket.tooth_profile")
    assert np.allclose(teeth["around"]["pins"], [[0, 0, 0.015]])
    points = [[f"{1000 * value} mm" for value in point] for point in teeth["points"]]
    before, after = (
        checked(text, "a.toml").vehicle.tracks[0].design.sprocket.outline(range(2))
        for text in (sample("carrier"), changed(sample("carrier"), "track.sprocket.tooth_profile", points))
    )
    assert np.allclose(after, before[:-1])  # the last point of a given pocket is the first of the next


@pytest.mark.parametrize(
    ("name", "key", "value", "place"),
    [
        ("carrier", "hull.mass", "-5 t", "hull.mass"),
        ("carrier", "track.right.links", 70, "track.right.links"),
        ("carrier", "track.suspension.0.damping.2", "5 kg", "track.suspension.0.damping.2"),
        ("carrier", "track.idler.raduis", "1 m", "track.idler.raduis"),
        ("carrier", "track.sprocket.tooth_profile", "none.csv", "track.sprocket.tooth_profile"),
        (
            "carrier",
            "track.sprocket.tooth_profile",
            [[-9, 1], [0, 0], [9, 1]],
            "track.sprocket.tooth_profile",
        ),
        (
            "carrier",
            "track.sprocket.tooth_profile",
            [[-9, 1], [0, "1 s"], [9, 1]],
            "track.sprocket.tooth_profile.1.1",
        ),
        ("truck", "wheels.tire.width", "3 kg", "wheels.tire.width"),
        ("tank", "minimal.travel", "10 mm", "minimal.spring_rate"),
    ],
)
def test_an_error_is_that_of_the_command_line_with_its_key_and_line(tmp_path, name, key, value, place):
    path, text = tmp_path / "a.toml", changed(sample(name), key, value)
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError) as refusal:
        check(str(path), [])
    problem = check_text(text, path)[0]
    assert (problem["message"], ".".join(map(str, problem["path"]))) == (str(refusal.value), place)
    last = [part for part in problem["path"] if isinstance(part, str)][-1]
    assert text.split("\n")[problem["line"] - 1].startswith(f"{last} = ")


def test_warnings_and_the_faults_of_each_part_of_a_scenario_find_their_keys():
    (warning,) = check_text(changed(sample("truck"), "steering.max_angle", "31 grad"), "a.toml")
    assert (warning["severity"], warning["path"]) == ("warning", ("steering", "max_angle"))
    text = changed(changed(SCENARIO, "ground.obstacles.0.height", "x"), "set.vehicle.hull.mass", -1)
    found = [problem["path"] for problem in check_text(changed(text, "speed.1.0", "0 s"), "a.toml")]
    assert found == [("speed", 1), ("ground", "obstacles", 0, "height"), ("set",)]


def test_another_kind_drops_the_keys_of_the_old_one_but_not_a_misspelt_key():
    before = changed(SCENARIO, "ground.obstacles.0.hieght", 1)
    after = without_strays(
        before, changed(before, "ground.obstacles.0.kind", "gap"), "a.toml", [("ground", "obstacles", 0)]
    )
    assert tomllib.loads(after)["ground"]["obstacles"] == [{"kind": "gap", "at": "5 m", "hieght": 1}]


@pytest.mark.parametrize(
    "name", ["carrier", "tank", "half-track", "articulated", "truck-and-trailer", "crawler"]
)
def test_each_part_goes_where_it_is_dragged(name):
    text = sample(name)
    handles = view(text, side="right")["drawing"]["handles"]
    for index in random.Random(0).sample(range(len(handles)), 3):
        moves = handles[index]["moves"]
        edits = [Edit(tuple(move["seed"]["path"]), move["seed"]["value"]) for move in moves if "seed" in move]
        edits += [Edit(tuple(move["path"]), si=move["si"] + 0.002, unit="m") for move in moves]
        moved = view(apply_edits(text, edits), side="right")["drawing"]["handles"]
        shifts = np.array(
            [[new["x"] - old["x"], new["y"] - old["y"]] for old, new in zip(handles, moved, strict=True)]
        )
        shares = np.array(
            [handle["moves"] == moves for handle in handles]
        )  # a bogie's wheels, or those of two pairs
        assert np.allclose(shifts, np.outer(shares, [2, -2]), atol=2e-3), handles[index][
            "label"
        ]  # mm, as rounded


def test_a_track_that_cannot_be_closed_is_still_drawn_round_its_wheels():
    shown = view(changed(sample("carrier"), "track.idler.x", "-4.5 m"))
    assert [problem["path"] for problem in shown["problems"]] == [
        ["track", "links"],
        ["track", "right", "links"],
    ]
    assert {"link", "envelope"} <= {layer for layer, _ in shown["drawing"]["paths"]}
    assert shown["drawing"]["box"][0] < -4500 - 255 and "mass" not in dict(shown["figures"][0][1])


def test_the_figures_are_those_of_check():
    own = checked(sample("robot"), "robot.toml").drawn.figures()
    full = check("robot", []).sections
    pressure = own["vehicle"].pop("nominal_ground_pressure")[0]
    assert pressure == pytest.approx(
        full["vehicle"]["mass"][0] * 9.81 / (2 * 0.1 * full["left_track"]["ground_length"][0])
    )
    for title, figures in own.items():
        for name, (value, unit) in figures.items():
            assert (pytest.approx(value), unit) == full[title][name], name


@pytest.mark.parametrize("name", ["heavy", "articulated"])
def test_a_tree_is_placed_without_kernels_as_it_is_with_them(name):
    bodies = read_vehicle(read_document(SHIPPED / "vehicles" / f"{name}.toml"), name).assembly.bodies
    trees, chance = (DrawnTree(bodies), PackedTree(bodies)), np.random.default_rng(1)
    for _ in range(3):
        moved = chance.choice(np.arange(1, len(bodies)), 8)
        travels = chance.uniform(-1, 1, 8)
        for tree in trees:
            tree.motions["travel"][moved] = travels
            tree.place()
        for table, key in (
            ("motions", "position"),
            ("motions", "rotation"),
            ("dofs", "turn"),
            ("dofs", "shift"),
        ):
            assert np.allclose(*(getattr(tree, table)[key] for tree in trees), atol=1e-9), key

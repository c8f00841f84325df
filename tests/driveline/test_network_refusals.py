import pytest
from bench import network, steering_system

from grouser.files.errors import InputError

SHAFTS = "shafts = { a.inertia = 1, b.inertia = 1, c = {} }\n"
GEARS = (
    SHAFTS
    + 'gears.ab = { input = "a", output = "b", ratio = 2 }\n'
    + 'gears.bc = { input = "b", output = "c", ratio = 2 }\n'
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            GEARS + 'gears.ca = { input = "c", output = "a", ratio = 2 }',
            ["line 4", "locked solid", "'ab', 'bc', 'ca'"],
        ),
        (
            GEARS + 'sources.p = { shaft = "a", speed = 1 }\nsources.q = { shaft = "c", speed = 1 }',
            ["locked solid", "'ab', 'bc', 'p', 'q'"],
        ),
        (
            SHAFTS
            + 'gears.bc = { input = "b", output = "c", ratio = 2 }\nbrakes.stop = { shaft = "a", capacity = 1 }',
            ["disconnected", "'a', 'stop'"],
        ),
        (
            SHAFTS
            + 'gears.ab = { input = "a", output = "b", ratio = 2 }\n'
            + 'clutches.k = { between = ["b", "c"], capacity = 1 }',
            ["'c' can move without inertia", "'k'"],
        ),
        (
            GEARS.replace("ratio = 2", "ratio = 1") + 'clutches.k = { between = ["a", "c"], capacity = 1 }',
            ["never slip"],
        ),
        (
            GEARS.replace("inertia = 1", "inertia = 1, a.speed = 1", 1).replace("c = {}", "c.speed = 1"),
            ["do not fit"],
        ),
        (GEARS.replace("b.inertia = 1", "b.inertia = -1"), ["shafts.b.inertia = -1", "at least 0"]),
        (GEARS.replace('"c", ratio = 2', '"c", ratio = 0'), ["line 3", "gears.bc.ratio = 0"]),
        (GEARS.replace('output = "c"', 'output = "cc"'), ["gears.bc.output = 'cc'", "did you mean 'c'"]),
        (GEARS.replace('output = "c"', 'output = "b"'), ["joins 'b' to itself"]),
        (GEARS.replace("2 }", "2, damping = 1 }"), ["gears.ab.damping", "give a stiffness"]),
        (GEARS + 'brakes.a = { shaft = "a", capacity = 1 }', ["among the shafts too"]),
        (GEARS + 'brakes.k = { shaft = "a", capacity = "1 N" }', ["wrong kind of unit", "N m"]),
        (GEARS + 'brakes.k = { shaft = "a", capacity = 1, engaged = 2 }', ["from 0 to 1"]),
        (GEARS + 'brakes.k = { shaft = "a", capacity = 1, engaged = "1 / brake" }', ["divide by a constant"]),
        (GEARS + 'brakes.k = { shaft = "a", capacity = 1, engaged = "brak" }', ["did you mean 'brake'"]),
        (GEARS + 'brakes.k = { shaft = "a", capacity = "brake" }', ["this value is fixed"]),
        (GEARS + 'sources.s = { shaft = "a", force = 1 }', ["'a' is a shaft; name a slider"]),
        (GEARS + "gear.x = {}", ["did you mean 'gears'"]),
        (GEARS + "parameters.spare = 1", ["nothing uses this parameter"]),
        (GEARS.replace("= 2", '= "p"') + 'parameters = { p = "q", q = "p" }', ["p -> q -> p"]),
        ("", ["needs shafts and elements"]),
    ],
)
def test_bad_network_is_refused_with_its_cause(text, words):
    with pytest.raises(InputError) as error:
        network(text)
    for word in ["rig.toml", *words]:
        assert word in str(error.value)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("brakes.brake_left.engaged = 1", ["locked solid in gear", "'brake_left'", "'gearbox'"]),
        ("parameters.top_sped = 9", ["did you mean 'top_speed'"]),
        ("parameters = { top_speed = 9, final_ratio = 4 }", ["top_speed", "nothing uses"]),
        ('parameters.top_speed = "9 kg"', ["wrong kind of unit"]),
        ('gearboxes.gearbox.shift_down = "2500 rpm"', ["undone at once"]),
        ("gearboxes.gearbox.ratios = [1, 2]", ["falling"]),
        ("outputs.output_left.when = false", ["nothing drives the left track"]),
        (
            "parameters.torque_converter = true\nconverters.converter.torque_ratio = [[0.6, 2], [1, 1]]",
            ["make power"],
        ),
    ],
)
def test_bad_change_to_a_library_driveline_is_refused(change, words):
    with pytest.raises(InputError) as error:
        steering_system("maybach", change)
    for word in words:
        assert word in str(error.value)


def test_files_that_extend_each_other_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.toml").write_text('extends = "two.toml"')
    (tmp_path / "two.toml").write_text('extends = "one.toml"')
    with pytest.raises(InputError, match="in a circle"):
        network('extends = "one.toml"')

"""Each fault in a file gives exit status 2 and one message with the place, the value and the remedy."""

import re
from pathlib import Path

import pytest
import tomli_w
from vehicles import plain

import grouser

CARRIER = (Path(grouser.__file__).parent / "library" / "vehicles" / "carrier.toml").read_text()


def assert_refused(outcome, *parts):
    assert (outcome.status, outcome.out) == (2, "")
    (message,) = (line for line in outcome.err.splitlines() if not line.startswith("Compiling"))
    for part in parts:
        assert part in message


@pytest.mark.parametrize(
    ("old", "new", "parts"),
    [
        ('mass = "7819.24 kg"', 'mas = "7819.24 kg"', ["hull.mas", "did you mean 'mass'"]),
        ("arm_length =", "arm_lenght =", ["arm_lenght", "did you mean 'arm_length'"]),
        ("teeth = 10", "teth = 10", ["track.sprocket.teth", "did you mean 'teeth'"]),
        ('pitch = "154 mm"', 'pich = "154 mm"', ["track.link.pich", "did you mean 'pitch'"]),
        ("[track.idler]", "[track.iddler]", ["track.iddler", "did you mean 'idler'"]),
        ('mass = "7819.24 kg"', 'mass = "7819.24 m"', ["'7819.24 m'", "give it in kg"]),
        ('mass = "7819.24 kg"', 'mass = "-5 kg"', ["'-5 kg'", "above 0 kg"]),
        ('mass = "18.02 kg"', 'mass = "-18 kg"', ["track.link.mass", "above 0 kg"]),
        ('arm_angle = "41.7 deg"', "arm_angle = 41.7", ['"41.7 deg"']),
        (
            'x = ["-0.604 m", "-1.271 m"',
            'x = ["-0.604 m", "-1.1 m"',
            ["suspension1.wheel and", "overlap by 0.114 m"],
        ),
        ("links = 63", "links = 50", ["track.links = 50", "workable counts are 62 to 64"]),
        ("links = 64", "links = 80", ["track.right.links = 80", "workable counts are 62 to 64"]),
        ('bump_travel = "200 mm"', 'bump_travel = "600 mm"', ["cannot rise this far"]),
        ('"slider-idler"', '"slide-idler"', ["did you mean 'slider-idler'"]),
        ('"slider-idler"', '"roller"', ["of kind 'idler'"]),
        ('arm_inset = "120 mm"', 'static_travel = "90 mm"', ["static_travel", "no effect"]),
        ('damping = ["1200 N m s/rad", ', "damping = [", ["each of the 5 stations"]),
        ('guide_height = "75 mm"', 'guide_height = "20 mm"', ["track.link.guide_height", "make it higher"]),
        ('"27287.61 kg m2"', '"272876.1 kg m2"', ["no body has this inertia"]),
        ('gauge = "2.159 m"', "gauge = 2.159 m", ["not valid TOML", "quotes"]),
        ('pitch = "154 mm"', "pitch = 154", ["track.link.pitch", "check its unit"]),
        ('gauge = "2.159 m"', "gauge = 2159", ["track.gauge", "check its unit"]),
        ("format = 1", "format = 2", ["upgrade Grouser"]),
    ],
)
def test_a_fault_in_a_vehicle_file_is_named_at_its_line(cli, old, new, parts):
    Path("mine.toml").write_text(CARRIER.replace(old, new))
    line = CARRIER[: CARRIER.index(old)].count("\n") + 1
    for command in (["check", "mine.toml"], ["run", "mine.toml", "straight"]):
        outcome = cli(*command)
        assert_refused(outcome, "mine.toml", *parts)
        assert re.search(rf"line {line}\b", outcome.err)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        (["carier", "straight"], ["did you mean 'carrier'"]),
        (["carrier", "strait"], ["did you mean 'straight'"]),
        (["carrier"], ["then a trial"]),
        (["missing.toml", "straight"], ["missing.toml", "no such file"]),
        (["carrier", "straight", "--speed", "30 kg"], ["--speed", "m/s"]),
        (["carrier", "straight", "--speed", "nan"], ["--speed", "finite"]),
        (["carrier", "straight", "--speed", "[[0, 0], [0, 1]]"], ["--speed", "must rise"]),
        (["carrier", "straight", "--speed", '[["0 m", 0], ["9 m", 1]]'], ["must not start at zero"]),
        (["carrier", "straight", "--delta-v", "1"], ["--delta-v", "no effect", "steer"]),
        (["robot", "steer", "--speed", "0", "--distance", "3"], ["--distance", "on the spot"]),
        (["carrier", "equilibrium", "--speed", "5"], ["--speed", "no effect"]),
        (["carrier", "straight", "--grade", "60"], ["--grade", "60%"]),
        (["carrier", "straight", "--duration", "-1"], ["--duration", "at least"]),
        (["carrier", "straight", "--ground", "road.txt"], ["road.txt", "no such file"]),
        (["carrier", "straight", "--set", "vehicle.hull.mas=1"], ["--set vehicle.hull.mas", "'mass'"]),
        (["carrier", "straight", "--set", "hull.mass=1"], ["vehicle.hull.mass"]),
        (["carrier", "straight", "--set", "fiction=1"], ["did you mean 'friction'"]),
        (
            [
                "carrier",
                "straight",
                "--set=vehicle.track.idler.elongation=0.01",
                "--set=vehicle.track.tension=9e3",
            ],
            ["tension", "no effect"],
        ),
        (["carrier", "straight", "--set", "vehicle.track.tension=500"], ["cannot be brought to 500 N"]),
    ],
)
def test_a_fault_on_the_command_line_is_named_by_its_option(cli, arguments, parts):
    assert_refused(cli("run", *arguments), *parts)


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        ('bodies.wheel.mass = "wheel_mas * 2"', ["line 2", "did you mean 'wheel_mass'"]),
        ("bodies.wheel.mass = \"__import__('os').getpid()\"", ["line 2", "only numbers, names"]),
        (
            'parameters.wheel_mass.default = "wheel_spin_inertia"',
            ["wheel_mass needs wheel_spin_inertia needs"],
        ),
        ("parameters.wheel_mas.default = 50", ["line 2", "nothing uses it", "'wheel_mass'"]),
        ("forces.bra.when = false", ["line 2", "nothing uses it"]),
        ('parameters.wheel_mass.unit = "t"', ["line 2", "give the SI unit"]),
        ('bodies.wheel.parent = "leg"', ["line 2", "no such body"]),
        ('bodies.wheel.parent = "wheel"', ["loop"]),
        (
            'parameters.depth = { unit = "m" }\nbodies.wheel.at = [0, 0, "depth"]',
            ["v.toml", "depth", "missing"],
        ),
        ('parameters.width.unit = "furlongs per"', ["line 2", "not a known unit"]),
    ],
)
def test_a_fault_in_a_component_is_named_in_its_file(cli, content, parts):
    Path("v.toml").write_text(tomli_w.dumps(plain({"suspension": {"component": "mine"}})))
    Path("mine.toml").write_text(f'extends = "fixed-wheel"\n{content}')
    assert_refused(cli("check", "v.toml"), *parts)


def test_components_that_extend_each_other_are_refused(cli):
    Path("a.toml").write_text('kind = "part"\nextends = "b.toml"')
    Path("b.toml").write_text('extends = "a.toml"')
    assert_refused(cli("check", "a.toml"), "b.toml, line 1", "cannot be extended")

import contextlib
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grouser.files.errors import Refusal
from grouser.files.expressions import evaluate
from grouser.files.units import to_si


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("30 km/h", "m/s", 30 / 3.6),
        ("30km/h", "m/s", 30 / 3.6),
        ("10 mph", "m/s", 4.4704),
        ("9 t", "kg", 9000),
        ("2 lb", "kg", 0.90718474),
        ("6 in", "m", 0.1524),
        ("25 kNm/rad", "N m/rad", 25e3),
        ("1 N·m/deg", "N m/rad", 180 / math.pi),
        ("30 kN s/m", "N s/m", 30e3),
        ("500 Nms/rad", "N m s/rad", 500),
        ("3 kg*m2", "kg m2", 3),
        ("3 kgm²", "kg m2", 3),
        ("3 kg m^2", "kg m2", 3),
        ("60 rpm", "rad/s", 2 * math.pi),
        ("20°", "rad", math.radians(20)),
        ("60%", "", 0.6),
        ("2 1/s", "Hz", 2),
        ("-1e3", "N", -1000),
        (0, "rad", 0),
    ],
)
def test_values_come_out_in_si(text, unit, value):
    assert to_si(text, unit) == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "unit", "remedy"),
    [
        ("1,5 m", "m", "decimal point"),
        ("50 Hz", "rad/s", "wrong kind"),
        ("60%", "rad", "wrong kind"),
        (20, "rad", '"20 deg"'),
        ("5 kg", "m", "give it in m"),
        ("100 lb/in", "N/m", "lbf"),
        ("9 ton", "kg", "ambiguous"),
        ("1 N/m s", "N s/m", "brackets"),
        ("9**9**9 m", "m", "not a unit"),
        ("5 metrs", "m", "spelling"),
        (math.nan, "m", "finite"),
        (10**400, "m", "finite"),
        (True, "m", "give a number"),
    ],
)
def test_doubtful_values_are_refused_with_a_remedy(text, unit, remedy):
    with pytest.raises(Refusal, match=remedy):
        to_si(text, unit)


@given(
    st.lists(
        st.sampled_from([*"0123456789 .,-e/*^()%°", "m", "kg", "N", "deg", "degC", "dB", "nan"]), max_size=12
    )
)
def test_any_text_gives_a_finite_number_or_a_refusal(pieces):
    with contextlib.suppress(Refusal):
        assert math.isfinite(to_si("".join(pieces), "N/m"))


def lookup(name):
    if name != "a":
        raise Refusal(name)
    return 3.0


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2 * a^2 - 1", 17),
        ("-a^2", -9),
        ("hypot(a, 4)", 5),
        ("sin(30 * deg)", 0.5),
        ("1 if 2 < a <= 3 else 1 / 0", 1),
    ],
)
def test_arithmetic(text, value):
    assert evaluate(text, lookup) == pytest.approx(value)


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "a.real",
        "[a]",
        "'a'",
        "(lambda: 1)()",
        "9**9**9",
        "asin(a)",
        "1/0",
        "(-8)^0.5",
        "-" * 400 + "1",
    ],
)
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(Refusal):
        evaluate(text, lookup)


@given(st.lists(st.sampled_from([*"0129 .+-*/^(),<=a", "min", "sqrt", " if ", " else ", "e9"]), max_size=14))
def test_any_expression_gives_a_finite_number_or_a_refusal(pieces):
    with contextlib.suppress(Refusal):
        assert math.isfinite(evaluate("".join(pieces), lookup))

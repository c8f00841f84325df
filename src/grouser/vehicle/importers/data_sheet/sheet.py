"""The figures that were given, those that were estimated, and how both are written."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any

from grouser.files.documents import Source, parse_toml
from grouser.files.errors import Refusal
from grouser.files.specs import Spec, quantity
from grouser.vehicle.assembling.spec import FORMAT
from grouser.vehicle.importers.writing import TomlTable, amount, comment_lines
from grouser.vehicle.vehicle import read_vehicle

_DIGITS = 3  # of an estimate
_STATED_DIGITS = 6
_SPECIFIC_POWER = (
    0.05,
    1000.0,
)  # W/kg, from below a planetary rover's to a racing car's; beyond, a unit has slipped


class DataSheetSpec(Spec):
    mass: Annotated[float, quantity("kg", least=5, most=200_000)]  # of the whole vehicle
    power: Annotated[float, quantity("W", above=0)] | None = None  # of the engine


@dataclass
class DataSheet:
    spec: DataSheetSpec
    figures: dict[str, Any] = field(default_factory=dict)  # each in SI, whether given or estimated

    def figure(self, key: str, estimate: Any) -> Any:
        """Return the figure that was given, or else the estimate, rounded as it will be written."""
        given = getattr(self.spec, key)
        rough = rounded(estimate) if isinstance(estimate, float) else estimate
        self.figures[key] = rough if given is None else given
        return self.figures[key]

    def size(self, key: str, estimate: float, least: float, most: float) -> float:
        """Return a length that must suit the figures before it."""
        value: float = self.figure(key, min(max(estimate, 1.01 * least), 0.99 * most))
        if not least <= value <= most:
            raise Refusal(f"with the other figures, give from {least:.3g} to {most:.3g} m", (key,))
        return value

    def state(self, table: TomlTable, key: str, value: Any, *figures: str) -> None:
        """Add a key, which is marked as an estimate unless all the figures that it comes from were given."""
        table.add(key, value, estimated=any(getattr(self.spec, name) is None for name in figures))

    def top(self, description: str, origin: str, power: float) -> TomlTable:
        mass = self.spec.mass
        weight = amount(mass / 1000, "t", _DIGITS) if mass >= 1000 else amount(mass, "kg", _DIGITS)
        least, most = (mass * limit for limit in _SPECIFIC_POWER)
        if not least <= self.figure("power", power) <= most:
            raise Refusal(f"with this mass, give from {least / 1000:.3g} to {most / 1000:.6g} kW", ("power",))
        top = TomlTable("")
        top.lines += comment_lines(
            f"Made from a few figures, for {stated(mass, 'kg')} in all. Replace the estimates as you learn the real "
            f"values. Keys that are left out have defaults that suit its size. "
            f"x is forward, y left and z up, from {origin}."
        )
        top.add("format", FORMAT)
        top.add("description", f"{weight} {description}")
        self.state(top, "power", stated(self.figures["power"], "W"), "power")
        return top

    def finished(self, tables: list[TomlTable], hull: TomlTable, loose_mass: float = 0.0) -> str:
        """Return the file, whose hull has the mass that the running gear and the loose links leave over."""
        mass = self.spec.mass
        hull.lines.insert(0, f"mass = {mass}")
        text = _joined(tables)
        gear = read_vehicle(Source("the estimate", parse_toml(text, "the estimate")), "").mass - mass
        rest = amount(mass - gear - loose_mass, "kg", 4)
        hull.lines[0] = f'mass = "{rest}"  # estimated: the whole mass, less the running gear'
        return _joined(tables)


def _joined(tables: list[TomlTable]) -> str:
    return "\n\n".join(table.text() for table in tables) + "\n"


def rounded(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")


def stated(value: float, unit: str, digits: int = _STATED_DIGITS) -> str:
    """Write a value in SI with its unit, and with the prefix that an engineer would use."""
    if unit.startswith(("N", "W")) and value >= 1000:
        return amount(value / 1000, f"k{unit}", digits)
    return amount(round(value, 9), unit, digits)


def rough(value: float, unit: str) -> str:
    return stated(value, unit, _DIGITS)


def rough_lengths(values: Iterable[float]) -> list[str]:
    return [rough(value, "m") for value in values]


def body_shape(outline: Iterable[Iterable[float]], width: float) -> TomlTable:
    shape = TomlTable(
        "[[hull.shapes]]", "The body, estimated: x and z of its side view in m. It can touch the ground."
    )
    shape.add("kind", "prism")
    shape.add("outline", [[rounded(value) for value in corner] for corner in outline])
    shape.add("width", rough(width, "m"))
    shape.add("contact", True)
    return shape

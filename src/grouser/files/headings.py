"""The unit in a column's heading, however it is typed: height [mm], Height/mm, HEIGHT_MM or heightMm."""

import re
from collections.abc import Iterator, Sequence

from grouser.files.units import is_kind

_LONGEST = 200  # characters; more is prose
_LAST_BRACKET = re.compile(r"[\[({]([^\[\]]*)[\])}]\s*$")
_BRACKET = re.compile(r"\[([^\[\]]*)\]|\(([^()]*)\)")
_PHRASE = re.compile(r"(?:\bin|\bunits?\s*[:=]?)\s+([^\s,;]*[^\s,;.)])", re.IGNORECASE)
_WORD_START = re.compile(r"(?<=[\s_,/:.-])(?=[^\s_])|(?<=[a-z]{2})(?=[A-Z])|(?=[%°])")
_LETTERS = re.compile(r"[^\W\d_]+")

# Headings come in any letter case, so these are known by their letters alone.
_NAMES = (
    "um µm mm cm dm m km in ft yd mi ms s sec min h hr N daN kN MN lbf kgf kip Pa hPa kPa MPa GPa bar mbar psi "
    "Nm kNm Ns kNs kg lb lbs deg rad rpm rev Hz W kW hp mph kph"
)
_USUAL = {name.lower(): name for name in _NAMES.split()} | {
    **dict.fromkeys(("kmh", "kmph"), "km/h"),
    **dict.fromkeys(("pct", "percent"), "%"),
    "mps": "m/s",
    "fps": "ft/s",
    "radps": "rad/s",
}
_ALSO_WORDS = ("in", "min", "mi", "sec", "rev", "rad", "bar", "um", "ns")


def unit_in(heading: str, si_units: Sequence[str], is_unit_row: bool) -> str | None:
    """A unit that fits one of `si_units`, or else whatever stands in closing brackets."""
    heading = heading[-_LONGEST:]
    last = _LAST_BRACKET.search(heading)
    closing = last[1].strip() if last else None
    if closing in ("", "-"):
        return ""
    bracketed = [closing or "", *("".join(groups) for groups in _BRACKET.findall(heading))]
    # Alone in the only heading row, a letter such as h or s is a name, not hours or seconds.
    endings = (text for text in _endings(heading) if is_unit_row or len(heading) > 1)
    return _fitting([*bracketed, *(() if closing else endings)], si_units) or closing


def misfit_in(heading: str) -> str | None:
    """An ending that is surely a unit, such as the rpm in speed_rpm, whatever its kind."""
    for ending in _endings(heading[-_LONGEST:]):
        words = _LETTERS.findall(ending.lower())
        if all(word in _USUAL for word in words) and any(len(w) > 1 and w not in _ALSO_WORDS for w in words):
            return ending
    return None


def unit_in_title(title: str, si_unit: str) -> str | None:
    """A unit of this kind that a line above the table gives, as in "All dimensions in mm"."""
    title = title[:_LONGEST]
    return _fitting([*_PHRASE.findall(title), *map("".join, _BRACKET.findall(title))], [si_unit])


def _endings(heading: str) -> Iterator[str]:
    """What might be a unit without brackets, the longest first."""
    for start in (0, *(match.start() for match in _WORD_START.finditer(heading))):
        ending = re.sub(r"[ _]per[ _]", "/", heading[start:].strip(), flags=re.IGNORECASE)
        # Nearly any letter or two is some unit, so short names count only if they are usual ones.
        words = _LETTERS.findall(ending.lower())
        if all(word in _USUAL or len(word) > 3 for word in words) and (words or ending in ("%", "°")):
            yield from dict.fromkeys((ending.replace("_", " "), ending.replace("_", "/")))


def _fitting(texts: Sequence[str], si_units: Sequence[str]) -> str | None:
    for text in filter(None, map(str.strip, texts)):
        for spelling in (_LETTERS.sub(_usually_spelt, text), text, text.lower()):
            if any(is_kind(spelling, si_unit) for si_unit in si_units):
                return spelling
    return None


def _usually_spelt(match: re.Match[str]) -> str:
    word = match[0]
    is_deliberate = word[0].islower() and not word.islower()  # mN is not MN
    return word if is_deliberate else _USUAL.get(word.lower(), word)

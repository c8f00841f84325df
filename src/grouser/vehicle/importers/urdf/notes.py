"""What an import has to tell: its warnings, what it estimated, and what it left out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

_MOST_LISTED = 12


@dataclass
class Notes:
    warnings: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    _lists: dict[str, list[str]] = field(default_factory=dict)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def leave_out(self, what: str, *names: str) -> None:
        """Add names to the one line that says `what` is left out."""
        if names:
            self._lists.setdefault(what, []).extend(names)
            self.left_out = [f"{what}: {listed(names)}" for what, names in self._lists.items()]


def listed(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    rest = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")

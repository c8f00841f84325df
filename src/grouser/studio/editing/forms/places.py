"""A place in a document, with the value that stands there and the one that it would inherit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from grouser.files.documents import merged
from grouser.files.errors import KeyPath
from grouser.vehicle.assembling.components import Catalogue


@dataclass(frozen=True)
class Surrounds:
    """What the tables above a place say about how it is read."""

    catalogue: Catalogue | None = None
    bodies: Mapping[str, Any] = field(
        default_factory=dict
    )  # the tables of the bodies that its forces may name
    tire: Mapping[str, Any] = field(default_factory=dict)  # that all axles share
    is_belt: bool = False
    is_angular: bool = False
    numbers: Mapping[str, float] = field(default_factory=dict)  # of the parameters that arithmetic may name
    merges_lists: bool = True  # whether lists of tables are laid over each other by place, and not replaced


@dataclass(frozen=True)
class KeyPlace:
    path: KeyPath
    own: Any  # None where the file says nothing
    inherited: Any = None
    surrounds: Surrounds = field(default_factory=Surrounds)
    # The list above this place that must be written out whole before anything in it can change.
    seed: tuple[KeyPath, Any] | None = None

    @property
    def value(self) -> Any:
        return self.inherited if self.own is None else self.own

    @property
    def table(self) -> dict[str, Any]:
        """Its own keys, laid over those that it inherits."""
        own, inherited = (table if isinstance(table, dict) else {} for table in (self.own, self.inherited))
        return dict(merged(inherited, own))

    def at(self, key: str | int) -> "KeyPlace":
        return KeyPlace(
            (*self.path, key), _item(self.own, key), _item(self.inherited, key), self.surrounds, self.seed
        )

    def inheriting(self, value: Any) -> "KeyPlace":
        return replace(self, inherited=value)

    def knowing(self, **surrounds: Any) -> "KeyPlace":
        return replace(self, surrounds=replace(self.surrounds, **surrounds))


def _item(holder: Any, key: str | int) -> Any:
    if isinstance(key, str):
        return holder.get(key) if isinstance(holder, dict) else None
    items = holder if isinstance(holder, list) else [holder]
    return items[key] if key < len(items) else None

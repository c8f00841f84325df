"""Channels as a user names them: whole, or one part in brackets, as in `pin_force_left[12]`."""

import re
from collections.abc import Mapping, Sequence

from grouser.files.errors import Refusal, shown, suggest

_CHOICE = re.compile(r"\s*([\w.]+)\s*(?:\[([^\]]+)\])?\s*")


def chosen_entries(
    choices: Sequence[str], labels: Mapping[str, Sequence[object] | None]
) -> dict[str, list[int] | None]:
    """Give the columns that are chosen of each channel, or None for a scalar. `labels` names those of every channel."""
    chosen: dict[str, list[int] | None] = {}
    for choice in choices:
        if not (isinstance(choice, str) and (match := _CHOICE.fullmatch(choice))):
            raise Refusal(
                f"{shown(choice)} is no channel's name; write one such as speed, or one part as in pin_force_left[12]"
            )
        name, entry = match[1], match[2] and match[2].strip(" \"'")
        if name == "time":  # Every record has it.
            continue
        if name not in labels:
            raise Refusal(f"there is no channel {shown(name)}; {suggest(name, labels)}")
        if (known := labels[name]) is None:
            if entry is not None:
                raise Refusal(f"{name} has one value at a time; remove the brackets")
            chosen[name] = None
            continue
        texts = [str(label) for label in known]
        if entry is not None and entry not in texts:
            raise Refusal(f"{name} has no {shown(entry)}; {suggest(entry, texts)}")
        columns = range(len(texts)) if entry is None else [texts.index(entry)]
        chosen[name] = sorted({*(chosen.get(name) or ()), *columns})
    if not chosen:
        raise Refusal("name at least one channel beside time")
    return chosen

"""What was chosen in the wizard and has no place in the vehicle's file, such as the step. It outlasts a restart."""

import threading
from typing import Literal

from pydantic import BaseModel, ValidationError

from grouser.studio.editing.drafts import Drafts
from grouser.studio.server.folder import OWN, Folder, Missing

_FILE = f"{OWN}/wizard.json"
_writing = threading.Lock()


class _StoredAnswers(BaseModel):
    format: Literal[1]
    answers: dict[str, dict[str, str]]  # by the vehicle's path


def read_answers(folder: Folder) -> dict[str, dict[str, str]]:
    """Without them the wizard still has the whole vehicle, so a file that cannot be read counts as empty."""
    try:
        return _StoredAnswers.model_validate_json(folder.read(_FILE).data).answers
    except (Missing, ValidationError):
        return {}


def keep_answers(folder: Folder, name: str, answers: dict[str, str]) -> None:
    """Those of vehicles that are no longer drafts are dropped."""
    with _writing:
        drafts = Drafts(folder).names()
        kept = {path: one for path, one in (read_answers(folder) | {name: answers}).items() if path in drafts}
        folder.write(_FILE, _StoredAnswers(format=1, answers=kept).model_dump_json(indent=1).encode())

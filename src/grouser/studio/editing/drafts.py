"""Unsaved text, kept in the folder so that neither a reload nor a restart loses it."""

import contextlib
import hashlib
import json

from pydantic import BaseModel, ValidationError

from grouser.files import limits
from grouser.files.errors import InputError
from grouser.studio.server.folder import OWN, Folder, Missing

FORMAT = 1
_DRAFTS = f"{OWN}/drafts"
_MOST_BYTES = 16 * limits.DOCUMENT_BYTES  # two texts, whose characters JSON may spell out


class Draft(BaseModel):
    format: int = FORMAT
    path: str  # within the folder
    base: str | None  # the digest of the file that was edited, or None for a file that is yet to be made
    text: str
    last_good: str | None = None  # the last text that was TOML, while this one is not


class Drafts:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def read(self, name: str) -> Draft | None:
        return self._read(self._place(name))

    def write(self, draft: Draft) -> None:
        subject = f"{draft.path}: its edits cannot be kept in {_DRAFTS}"
        self._folder.write(self._place(draft.path), draft.model_dump_json(indent=1).encode(), subject)

    def drop(self, name: str) -> None:
        self._folder.resolve(self._place(name)).unlink(missing_ok=True)

    def move(self, name: str, new_name: str) -> None:
        if draft := self.read(name):
            self.write(draft.model_copy(update={"path": new_name}))
            self.drop(name)

    def has_folder(self) -> bool:
        return self._folder.resolve(_DRAFTS).is_dir()

    def names(self) -> list[str]:
        """List the files that have a draft."""
        names = []
        for path in self._folder.resolve(_DRAFTS).glob("*.json"):
            with contextlib.suppress(InputError):
                if draft := self._read(f"{_DRAFTS}/{path.name}"):
                    names.append(draft.path)
        return sorted(names)

    def _place(self, name: str) -> str:
        """Two spellings of one path share a draft."""
        plain = self._folder.name_of(self._folder.resolve(name))
        return f"{_DRAFTS}/{hashlib.sha256(plain.encode()).hexdigest()[:20]}.json"

    def _read(self, place: str) -> Draft | None:
        try:
            fields = json.loads(self._folder.read(place, _MOST_BYTES).data)
            if fields["format"] > FORMAT:
                raise InputError(
                    f"{place}: a newer Grouser wrote this draft; upgrade Grouser, or delete the draft"
                )
            return Draft.model_validate(fields)
        except Missing:
            return None
        except InputError:
            raise
        except (ValueError, ValidationError, KeyError, TypeError, RecursionError):
            raise InputError(
                f"{place}: this draft is damaged; copy what you need from it, and delete it"
            ) from None

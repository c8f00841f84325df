"""Finished cases, kept beside the kernel cache so that a killed job resumes and another area reuses them."""

import contextlib
import json
import os
import shutil
import time
from pathlib import Path

from grouser.files.cautions import warn
from grouser.files.writing import replace_text
from grouser.numerics import kernel_cache
from grouser.studies.dispatching.outcomes import Outcome

FORMAT = 1

_UNUSED_LIFETIME = 30 * 86400.0  # s
_KEPT = ("result", "warnings", "attempts", "finish")


def store_root() -> Path:
    return kernel_cache._root().with_name("mobility")


class CaseStore:
    """A file for each case, named by a digest of all that it depends on, in a folder for each version of the code."""

    def __init__(self, code: str) -> None:
        self._folder = store_root() / code
        self._held: dict[str, Outcome] = {}
        with contextlib.suppress(OSError):
            os.utime(self._folder)
        for folder in store_root().glob("[0-9a-f]" * len(code)):
            with contextlib.suppress(OSError):  # another process may be pruning too
                if time.time() - folder.stat().st_mtime > _UNUSED_LIFETIME:
                    shutil.rmtree(folder)

    def get(self, key: str) -> Outcome | None:
        """Give a case's outcome, or None if its file is missing or damaged."""
        if key not in self._held:
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                stored = json.loads((self._folder / f"{key}.json").read_bytes())
                if (stored["format"], stored["key"]) == (FORMAT, key):
                    summary = {name: stored["summary"][name] for name in _KEPT}
                    self._held[key] = Outcome(
                        status=stored["status"], reason=stored["reason"], summary=summary, units={}
                    )
        return self._held.get(key)

    def put(self, key: str, outcome: Outcome) -> None:
        summary = {name: outcome["summary"].get(name) for name in _KEPT}
        self._held[key] = Outcome(
            status=outcome["status"], reason=outcome["reason"], summary=summary, units={}
        )
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            replace_text(
                self._folder / f"{key}.json", json.dumps({"format": FORMAT, "key": key, **self._held[key]})
            )
        except OSError as error:
            warn(
                f"The vehicle's cases cannot be kept in {store_root()} ({error.strerror}), so the next map will run "
                "them again; set GROUSER_CACHE to a writable folder."
            )

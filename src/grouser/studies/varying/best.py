"""Writing the scenario that a study has found, as a file that runs from anywhere."""

import shutil
from pathlib import Path

import tomli_w

from grouser.files.cautions import collecting
from grouser.files.text import noting_reads
from grouser.results.storage.folder import INPUTS
from grouser.scenario.run import resolved
from grouser.studies.dispatching.folders import replacing, writing
from grouser.studies.dispatching.inputs import Inputs
from grouser.studies.varying.evaluator import Case


def write_scenario(case: Case, path: Path) -> None:
    """Write a case's vehicle, ground and trial whole. Its data files are copied to `inputs` beside the file."""
    with collecting(), noting_reads() as read:
        scenario = resolved(case.read())
    inputs = Inputs(f"{INPUTS}/")
    document, needs = inputs.portable(scenario.document, scenario.files, read)
    for name in needs:
        if not (copy := path.parent / name).is_file():  # its folder is named after the content
            with writing(copy):
                copy.parent.mkdir(parents=True, exist_ok=True)
            with replacing(copy) as draft:
                shutil.copyfile(inputs.by_name[name].path, draft)
    with replacing(path) as draft:
        draft.write_text(tomli_w.dumps(document), encoding="utf-8")

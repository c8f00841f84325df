"""The job that checks a vehicle's text in full, as `grouser check` does. That compiles kernels, and settles it."""

from typing import Any

from grouser.engine.setup import Request, read_setup
from grouser.files.cautions import warn
from grouser.files.documents import Source
from grouser.scenario.checking import check_setup
from grouser.studio.editing.problems import problems_of
from grouser.studio.editing.views import figure_sections
from grouser.studio.jobs.worker import JobLine


def settle(channel: JobLine, name: str, text: str) -> dict[str, Any]:
    figures = []

    def check(source: Source) -> None:
        report = check_setup(read_setup(Request(Source("the check", {"vehicle": name}), vehicle=source)))
        figures.extend(figure_sections(report.sections))
        for warning in report.warnings:
            warn(warning)

    return {"problems": problems_of(text, name, check), "figures": figures}

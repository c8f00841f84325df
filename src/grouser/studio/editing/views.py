"""All that the page shows of a text: its form, its problems, its drawing and its figures."""

from collections.abc import Sequence
from typing import Any

from grouser.files.cautions import log
from grouser.files.documents import parse_toml
from grouser.files.errors import InputError, KeyPath
from grouser.numerics.figures import Figures
from grouser.results.report import figure_rows
from grouser.studio.editing.checking import checked
from grouser.studio.editing.drawing import drawing_of
from grouser.studio.editing.forms.fields import form_of, node_at
from grouser.studio.editing.problems import syntax_problem
from grouser.studio.editing.text.edits import Edit, apply_edits


def view_of(text: str, last_good: str, name: str, side: str) -> dict[str, Any]:
    """Text that is not TOML is shown with its error, and with the view of the last text that was."""
    try:
        return _view(text, name, side)
    except Exception as error:  # The draft is kept, so it must open even if it shows a fault of the program.
        failure = InputError(f"{name}: Grouser failed on this text: {type(error).__name__}: {error}")
        try:
            data = parse_toml(text, name)
        except InputError as syntax:
            good = view_of(last_good, "", name, side)
            return good | {"problems": [syntax_problem(syntax, text)], "broken": True, "lines": []}
        log.exception("%s could not be checked", name)
        nothing = dict.fromkeys(("form", "drawing", "figures")) | {"lines": [], "broken": False}
        return nothing | {"kind": "other", "data": data, "problems": [syntax_problem(failure, text)]}


def _view(text: str, name: str, side: str) -> dict[str, Any]:
    result = checked(text, name)
    drawn = result.drawn if result.kind == "vehicle" else None
    return {
        "kind": result.kind,
        "broken": False,
        "data": result.findings.source.data,
        "form": form_of(result),
        "problems": result.findings.problems,
        "lines": result.findings.spans.lines(),
        "drawing": drawn and drawing_of(drawn, side),
        "figures": drawn and figure_sections(drawn.figures()),
    }


def figure_sections(sections: dict[str, Figures]) -> list[tuple[str, list[tuple[str, str]]]]:
    return [(title.replace("_", " ").capitalize(), list(figure_rows(own))) for title, own in sections.items()]


def without_strays(before: str, after: str, name: str, tables: Sequence[KeyPath]) -> str:
    """Remove the keys that these tables knew before their kind was changed, and know no longer."""
    old, new = (form_of(checked(text, name)) for text in (before, after))

    def strays(form: Any, table: KeyPath) -> list[KeyPath]:
        children = (node_at(form, table) or {}).get("children", ())
        return [tuple(child["path"]) for child in children if child.get("stray")]

    paths = [path for table in tables for path in strays(new, table) if path not in strays(old, table)]
    return apply_edits(after, [Edit(path, remove=True) for path in paths], name)

"""Pages that open offline. All templates extend `base.html.j2`, and those with plots `plotted.html.j2`."""

import base64
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files.confinement import check_writable
from grouser.files.errors import InputError
from grouser.files.writing import remedy, replace_text
from grouser.numerics.structs import Array
from grouser.results.amounts import typeset
from grouser.results.plots.figures import Figure

_HEAD_BYTES = 500


def render(template: str, subject: str, **values: Any) -> str:
    """Fill a template in. `subject` marks the kind of page. All text is escaped, that of plots too."""
    import jinja2
    from plotly.offline import get_plotlyjs

    loader = jinja2.PackageLoader("grouser.results", "templates")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters["typeset"] = typeset
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(subject=subject, plotly=get_plotlyjs, **values)


def is_page_of(path: Path, subject: str) -> bool:
    with path.open("rb") as page:
        return f'content="grouser {subject}"'.encode() in page.read(_HEAD_BYTES)


def save_page(path: Path, subject: str, page: str) -> None:
    """Write a page. Only an earlier page on the same kind of subject is ever replaced."""
    check_writable(path)
    try:
        if path.exists() and not is_page_of(path, subject):
            raise InputError(f"{path}: this exists and is not a page of a {subject}; give a new file")
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_text(path, page)
    except OSError as error:
        raise InputError(f"{path}: {remedy(error, 'give another place')}") from None


def write_page(
    path: Path,
    subject: str,
    title: str,
    rows: Sequence[tuple[str, str]],
    plots: Sequence[Figure],
    notes: Sequence[str] = (),
) -> None:
    """Write a page of facts and plots about one subject, such as a soil."""
    page = render("page.html.j2", subject, title=title, rows=rows, plots=list(plots), notes=notes)
    save_page(path, subject, page)


def packed(values: Array) -> dict[str, Any]:
    """An array as `unpack` in common.js reads it.

    The first bytes of all numbers come first, then the second bytes and so on, each as its difference from the
    one before. So what changes slowly along the last axis deflates well.
    """
    flat = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).ravel()
    planes = flat.view(np.uint8).reshape(len(flat), flat.itemsize).T
    changes = np.diff(planes, axis=1, prepend=np.uint8(0))
    return {"type": flat.dtype.name, "data": base64.b64encode(zlib.compress(changes.tobytes(), 2)).decode()}

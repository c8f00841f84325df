"""A page of facts and plots about one subject, such as a soil. It opens offline."""

from collections.abc import Sequence
from pathlib import Path

from grouser.files.errors import InputError
from grouser.results.plots import Figure

_HEAD_BYTES = 500


def write_page(
    path: Path,
    subject: str,
    title: str,
    rows: Sequence[tuple[str, str]],
    plots: Sequence[Figure],
    notes: Sequence[str] = (),
) -> None:
    """Only an earlier page on the same kind of subject is ever replaced."""
    import jinja2
    from plotly.offline import get_plotlyjs

    environment = jinja2.Environment(loader=jinja2.PackageLoader("grouser.results", "."), autoescape=True)
    page = environment.get_template("page.html.j2").render(
        subject=subject, title=title, rows=rows, plots=list(plots), notes=notes, plotly=get_plotlyjs()
    )
    try:
        if path.exists():
            with path.open("rb") as earlier:
                if f'content="grouser {subject}"'.encode() not in earlier.read(_HEAD_BYTES):
                    raise InputError(f"{path}: this exists and is not a page of a {subject}; give a new file")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give another place") from None

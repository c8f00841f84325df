"""Rebuild docs/verification.md, or some of its sections."""

import argparse
import os
import time

from verification import page
from verification.subject import DATA_VARIABLE, public_file


def _missing_files(name: str) -> list[str]:
    is_set = bool(os.environ.get(DATA_VARIABLE))
    return [file for file in page.load(name).data if not (is_set and public_file(file).is_file())]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m verification", description=__doc__)
    parser.add_argument("subjects", nargs="*", help=f"any of {', '.join(page.NAMES)}; by default all")
    wanted = parser.parse_args(arguments).subjects or page.NAMES
    if unknown := [name for name in wanted if name not in page.NAMES]:
        parser.error(f"there is no subject {unknown[0]!r}; choose from {', '.join(page.NAMES)}")

    old = page.sections(page.PAGE.read_text("utf-8")) if page.PAGE.exists() else {}
    names = [name for name in page.NAMES if name in wanted or page.load(name).title not in old]
    if missing := [f"  {name} needs {file}\n" for name in names for file in _missing_files(name)]:
        others = " ".join(name for name in page.NAMES if not _missing_files(name))
        parser.error(
            f"public files are missing, so the page was left as it is:\n{''.join(missing)}"
            f"Set {DATA_VARIABLE} to their folder, or name only subjects that need none: {others}"
        )

    for name in names:
        began, subject = time.process_time(), page.load(name)
        old[subject.title] = page.section(subject)
        page.PAGE.write_text(page.assemble(old), "utf-8")  # each time, so that an interruption loses little
        print(f"{name}: {time.process_time() - began:.0f} CPU seconds", flush=True)


if __name__ == "__main__":
    main()

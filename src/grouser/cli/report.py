"""`grouser report`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from grouser.cli import printing
from grouser.cli.options import Json, Plugins, option
from grouser.files.errors import InputError
from grouser.scenario.plugins import load_plugins


def report(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="Folders of runs or of mobility maps, or that of a study."),
    ],
    out: Annotated[
        Path | None,
        option("FILE", "By default DIR/report.html, comparison.html for several runs, or duty.html."),
    ] = None,
    replay: Annotated[bool, typer.Option("--replay", help="Also write DIR/replay.html, in 3D.")] = False,
    animation: Annotated[
        Path | None, option("FILE.gif", "Also write three seconds of the run as a GIF.")
    ] = None,
    start: Annotated[
        str | None, option("TIME", "Of the animation. By default it shows the run's end.")
    ] = None,
    shares: Annotated[
        str | None,
        option("LIST", "Weigh runs with --fatigue into a duty cycle, such as 70%,30% of the distance."),
    ] = None,
    slope: Annotated[str | None, option("M", "The duty cycle's Wöhler slope. The runs' by default.")] = None,
    cycles: Annotated[
        str | None, option("N", "Its reference cycles in each km. The runs' by default.")
    ] = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Rebuild the report of a run, a study or a mobility map from its folder, or compare several runs or maps.

    With --shares, --slope or --cycles it gives the fatigue of a duty cycle.
    A replay or an animation runs the folder's scenario again.
    """
    is_filmed = replay or animation is not None
    if (shares, slope, cycles) != (None, None, None):
        if is_filmed or start or plugins:
            raise InputError("a duty cycle has no replay; remove --replay, --animation, --start and --plugin")
        _report_duty(folders, shares, slope, cycles, out or Path("duty.html"), as_json)
        return
    if is_filmed and len(folders) > 1:
        raise InputError("--replay and --animation show one run; give one folder")
    if start is not None and animation is None:
        raise InputError("--start: this has no effect without --animation; remove it")
    if plugins and not is_filmed:
        raise InputError("--plugin: this has no effect without --replay or --animation; remove it")

    written: dict[str, Any] = {}
    with printing.working() as progress:
        from grouser.results.storage.stored import read_run_folder
        from grouser.scenario import reporting
        from grouser.studies.mobility.products.folder import is_map_folder
        from grouser.studies.sweeps.store import is_sweep_folder
        from grouser.studies.varying.study_folder import is_study_folder

        if any(map(is_map_folder, folders)):
            from grouser.studies.mobility.products.comparison import report_on_maps

            if is_filmed:
                raise InputError(
                    "--replay and --animation show a run, and a mobility map is none; remove them"
                )
            written = report_on_maps(folders, out)
        elif sweeps := list(filter(is_sweep_folder, folders)):
            from grouser.studies.sweeps.results import rebuild_report

            if is_filmed or len(folders) > 1:
                raise InputError(
                    f"{sweeps[0]}: this is a sweep's folder, and only runs are compared or replayed; give it alone, "
                    "or make a run of a case with 'grouser sweep PLAN --case N'"
                )
            written["report"] = str(rebuild_report(sweeps[0], out))
        elif studies := list(filter(is_study_folder, folders)):
            if is_filmed or len(folders) > 1:
                raise InputError(
                    f"{studies[0]}: this is a study's folder, and only runs are compared or replayed; give it alone, "
                    "or run the best scenario that it holds"
                )
            written["report"] = str(_rebuild_study(studies[0], out))
        elif len(folders) > 1:
            written = reporting.compare(folders, out or Path("comparison.html"))
        else:
            folder, data = folders[0], read_run_folder(folders[0])
            if is_filmed:
                moment = reporting.check_animation(animation, start, data) if animation else 0.0
                load_plugins(plugins)
                scene, written["warnings"] = reporting.film_again(folder, data, progress)
                if replay:
                    written["replay"] = str(reporting.write_replay(folder, data, scene, written["warnings"]))
                if animation:
                    reporting.write_animation(animation, scene, moment, progress)
                    written["animation"] = str(animation)
            written["report"] = str(reporting.rebuild_report(folder, data, out))
    if as_json:
        printing.print_json(written)
        return
    for warning in written.get("warnings", ()):
        printing.say(f"Warning: {warning}")
    for kind in filter(written.__contains__, ("report", "replay", "animation")):
        printing.say(f"{kind.capitalize()}: {written[kind]}")


def _report_duty(
    folders: list[Path], shares: str | None, slope: str | None, cycles: str | None, out: Path, as_json: bool
) -> None:
    if shares is None and len(folders) > 1:
        raise InputError("--shares is missing; give each run's share of the distance, as in --shares 70%,30%")
    with printing.working():
        from grouser.results.duty import weigh
        from grouser.results.fatigue.figures import definition, fatigue_tables

        listed = [share.strip(' "') for share in ("1" if shares is None else shares).strip("[] ").split(",")]
        duty = weigh(folders, listed, slope, cycles, "--")
        duty.save_report(out)
    if as_json:
        printing.print_json({"report": str(out), **duty.summary})
        return
    worst = next(fatigue_tables(duty.cycles))
    printing.say(definition(duty.cycles))
    printing.print_grid([worst["headings"], *([cell.text for cell in row] for row in worst["rows"])])
    for note in duty.summary["notes"]:
        printing.say(f"Note: {note}")
    for warning in duty.summary["warnings"]:
        printing.say(f"Warning: {warning}")
    printing.say(f"Report: {out}")


def _rebuild_study(folder: Path, out: Path | None) -> Path:
    from grouser.studies.optimising import results
    from grouser.studies.varying.study_folder import kind_of

    if (kind := kind_of(folder)) == results.KIND:
        return results.rebuild_report(folder, out)
    raise InputError(f"{folder}: run `grouser {kind}` on this folder again to write its report anew")

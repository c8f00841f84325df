"""Running a scenario, and what comes of it."""

import functools
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w

from grouser.control.checking import check_controls
from grouser.driveline.controls import PEDALS
from grouser.engine.audit.kernels import look_now, look_when_due, start_audit
from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.engine.setup import Override, Setup, keyword_overrides
from grouser.engine.step import refresh_model, run_steps
from grouser.files import library
from grouser.files.cautions import collecting
from grouser.files.errors import InputError
from grouser.multibody.dynamics import refresh_tree
from grouser.multibody.elements import apply_elements
from grouser.numerics.compiling import compile_ahead
from grouser.numerics.figures import Figures
from grouser.recording.channels import vehicle_meter
from grouser.recording.finishing import check_conditions, read_conditions
from grouser.recording.running import Record, RunPlan
from grouser.recording.sampling import take_reading
from grouser.results.fatigue.figures import entry_units, fatigue_figures
from grouser.results.plots.figures import curves_plot
from grouser.results.plots.ground import path_plots
from grouser.results.report import notebook_page, report_page
from grouser.results.storage import folder as run_folder
from grouser.results.storage.arrays import PlainDataset
from grouser.results.storage.cycles import CYCLES_FILE, cycles_to_dataset
from grouser.results.storage.dataset import excerpt_to_dataset, ruts_to_dataset, to_dataset, write_csv
from grouser.results.storage.netcdf import write_netcdf
from grouser.results.storage.stored import EXHIBITS, EXHIBITS_FORMAT, KEPT_REPORT, REPLAY, UNFILTERED, RunData
from grouser.results.summary import SUMMARY_UNITS, Subject, plain_json, summarise
from grouser.results.tables import ATTEMPTS, CURVES, write_attempts, write_curves
from grouser.results.views.drawings import side_views
from grouser.scenario.rig import Rig, find_rig, read_rig
from grouser.scenario.scenario import Scenario, read_scenario, request_for
from grouser.state.saved_state import STATE_FILE, final_state, start_from
from grouser.trials.campaign import Attempt, Campaign, Findings
from grouser.trials.measures.histograms import load_histograms
from grouser.trials.searches.search import Search
from grouser.trials.trial import Curves, Trial
from grouser.trials.user_trials import register

if TYPE_CHECKING:
    import xarray

    from grouser.results.replay.scene import Scene

Progress = Callable[[str, float | None], None]  # the stage, and the share of it that is done if that is known

_GLIMPSE = "time >= 0.05 s"
_RESUMABLE = ("ok", "stuck", "off_route", "interrupted")  # statuses after which a vehicle can go on
# Every run calls these one by one, so that they would not be compiled side by side unless they were named early.
_LATE_KERNELS = (
    refresh_tree,
    look_when_due,
    run_steps,
    apply_elements,
    take_reading,
    start_audit,
    look_now,
    refresh_model,
)


class Run:
    """A finished run. `summary` is the content of `summary.json`; `folder` is where it was last saved."""

    def __init__(
        self,
        scenario: Scenario | Rig,
        summary: dict[str, Any],
        record: Record,
        figures: Figures,
        findings: Findings | None = None,  # a rig has none
    ) -> None:
        self._scenario, self._findings, self._record, self._figures = scenario, findings, record, figures
        self._model = findings.kept.model if findings else None
        self.summary = summary
        self.folder: Path | None = None

    @functools.cached_property
    def series(self) -> "xarray.Dataset":
        """Every channel against time, with units."""
        return self._series.to_xarray()

    @functools.cached_property
    def ruts(self) -> "xarray.Dataset | None":
        """The `x`, `y` and `depth` of each node of the soil's grid that was pressed. None on firm ground."""
        return self._ruts.to_xarray() if self._ruts else None

    @functools.cached_property
    def fatigue(self) -> "xarray.Dataset | None":
        """The counted `cycles` of each `part` by range and mean, and its `equivalent_load`. None without `fatigue`."""
        return cycles_to_dataset(self._record.cycles).to_xarray() if self._record.cycles else None

    @functools.cached_property
    def unfiltered(self) -> "xarray.Dataset | None":
        """The channels that the key `unfiltered` names, at up to every step. None without that key."""
        return self._unfiltered.to_xarray() if self._unfiltered else None

    def export(self, path: str | Path, *channels: str, unfiltered: bool = False) -> Path:
        """Write these channels, or all, as CSV: from `series`, or from `unfiltered`."""
        from grouser.results.exporting import export_csv

        series = self._unfiltered if unfiltered else self._series
        if series is None:
            raise InputError("unfiltered: this run has no such record; run it with unfiltered=[...]")
        export_csv(series, Path(path), channels)
        return Path(path)

    @functools.cached_property
    def _unfiltered(self) -> PlainDataset | None:
        record = self._record
        return excerpt_to_dataset(record.unfiltered, record.meter) if record.unfiltered else None

    @functools.cached_property
    def _series(self) -> PlainDataset:
        return to_dataset(self._record)

    @functools.cached_property
    def _ruts(self) -> PlainDataset | None:
        soil = self._model.ground.soil if self._model else None
        return ruts_to_dataset(soil.survey()) if soil else None

    def save(self, folder: str | Path | None = None) -> Path:
        """Write the run folder: a new one under runs/ by default. Only an earlier run is ever replaced."""
        scenario, summary = self._scenario, self.summary
        folder = Path(folder or run_folder.new_destination(summary["vehicle"], summary["trial"]))
        with run_folder.staged(folder) as scratch:
            document = {
                key: run_folder.with_inputs_copied(value, scenario.files.get(key, {}), scratch)
                for key, value in scenario.document.items()
            }
            (scratch / "scenario.toml").write_text(tomli_w.dumps(document), encoding="utf-8")
            (scratch / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
            write_csv(self._record, scratch / "series.csv")
            write_netcdf(self._series, scratch / "series.nc")
            if self._ruts:
                write_netcdf(self._ruts, scratch / "ruts.nc")
            if self._record.cycles:
                write_netcdf(cycles_to_dataset(self._record.cycles), scratch / CYCLES_FILE)
            if self._unfiltered:
                write_netcdf(self._unfiltered, scratch / UNFILTERED)
            if self._findings and summary["status"] in _RESUMABLE:
                kept = self._findings.kept
                final_state(kept.trial.final_model(kept.model), kept.setup, kept.record.meter).save(
                    scratch / STATE_FILE
                )
            curves, histograms = self._curves(), load_histograms(self._record.values)
            if curves or histograms:
                write_curves(scratch / CURVES, curves + histograms)
            if "attempts" in summary:
                write_attempts(scratch / ATTEMPTS, summary["attempts"])
            data = self._data(document, curves, histograms)
            (scratch / EXHIBITS).write_text(json.dumps(data.exhibits), encoding="utf-8")
            (scratch / "report.html").write_text(report_page(data, bool(self._record.film)), encoding="utf-8")
            if self._record.film:
                from grouser.results.replay.page import replay_page

                (scratch / REPLAY).write_text(replay_page(scene_of(self), summary), encoding="utf-8")
            optional = ("ruts.nc", CYCLES_FILE, UNFILTERED, STATE_FILE, CURVES, ATTEMPTS, REPLAY, KEPT_REPORT)
            unwritten = [name for name in optional if not (scratch / name).exists()]
        for name in unwritten:
            (folder / name).unlink(missing_ok=True)  # of the run that this one replaces
        self.folder = folder
        return folder

    def _curves(self) -> list[Curves]:
        if self._findings is None:
            return []
        kept = self._findings.kept
        return self._findings.curves + kept.trial.curves(kept.record.values, kept.model)

    def _data(self, document: dict[str, Any], curves: list[Curves], histograms: list[Curves]) -> RunData:
        model, record = self._model, self._record
        exhibits = {
            "format": EXHIBITS_FORMAT,
            "units": {name: unit for name, (_, unit) in self._figures.items()},
            "plots": [
                *(curves_plot(curve) | {"is_first": True} for curve in curves),
                *(path_plots(model.ground, record.values) if model else []),
                *(curves_plot(histogram) | {"is_last": True} for histogram in histograms),
            ],
            "side_views": side_views(model, record, self.summary["result"]) if model else [],
        }
        return RunData(self.summary, document, self._series, self._ruts, exhibits, record.cycles)

    def _repr_html_(self) -> str:
        histograms = load_histograms(self._record.values)
        return notebook_page(self._data(self._scenario.document, self._curves(), histograms))

    def __repr__(self) -> str:
        summary = self.summary
        return f"<Run {summary['vehicle']} {summary['trial']}: {summary['status']}, {summary['simulated_time']:g} s>"


def read_run(
    subject: str | Path | dict[str, Any], trial: str | None, overrides: list[Override]
) -> Scenario | Rig:
    shipped = (
        library.entries("scenarios").get(subject) if trial is None and isinstance(subject, str) else None
    )
    if shipped and not (Path(shipped.stem).is_file() or Path(shipped.stem, "scenario.toml").is_file()):
        subject = shipped
    if trial is None and (rig := find_rig(subject)):
        return read_rig(rig, overrides)
    return read_scenario(request_for(subject, trial, overrides))


def run_scenario(scenario: Scenario | Rig, progress: Progress = lambda stage, share: None) -> Run:
    if scenario.out:
        run_folder.check_destination(scenario.out)
    with collecting(list(scenario.warnings)) as raised:
        finished = (
            _run_rig(scenario, progress) if isinstance(scenario, Rig) else _run_trial(scenario, progress)
        )
    finished.summary["warnings"] = list(dict.fromkeys(raised + finished.summary["warnings"]))
    return finished


def _run_trial(scenario: Scenario, progress: Progress) -> Run:
    attempt = functools.partial(_run_attempt, scenario, progress)
    if isinstance(scenario.trial, Campaign):
        findings = scenario.trial.conduct(scenario.setup, attempt)
    else:
        findings = Findings(attempt(scenario.trial, scenario.setup, ""))
    return _concluded(scenario, findings)


def glimpse(scenario: Scenario | Rig, progress: Progress) -> Run:
    """Run only the first moment, of one attempt. Of this run's figures just the names and units mean anything."""
    until = read_conditions(_GLIMPSE)
    if isinstance(scenario, Rig):
        return _run_rig(replace(scenario, run=scenario.run.model_copy(update={"until": until})), progress)
    trial, setup, figures = scenario.trial.model_copy(update={"until": until}), scenario.setup, Figures()
    if isinstance(trial, Search):
        goal, setup = trial.goal, setup.varied(trial.changes(setup))
        figures = dict.fromkeys((goal.result, f"{goal.prefix}fails_at"), (None, goal.unit))
    return _concluded(scenario, Findings(_run_attempt(scenario, progress, trial, setup, ""), figures))


def _concluded(scenario: Scenario, findings: Findings) -> Run:
    trial, model, record = findings.kept.trial, findings.kept.model, findings.kept.record
    scenario = _with_driveline(scenario, model)
    figures = findings.figures | trial.figures(record.values, model) | model.vehicle.load_figures()
    figures |= fatigue_figures(record.cycles)
    warnings = findings.warnings + findings.kept.warnings + trial.cautions(record.values, model)
    warnings += [] if record.stop else trial.warnings(record.values, model)
    summary = summarise(scenario.trial_name, Subject.of(model, record.values), record, figures, warnings)
    if findings.attempts:
        summary["attempts"] = list(map(plain_json, findings.attempts))
    return Run(scenario, summary, record, figures, findings)


def resolved(scenario: Scenario | Rig) -> Scenario | Rig:
    """Build the model without running it, so that all is checked and the document is complete."""
    if isinstance(scenario, Rig):
        scenario.new_bench()
        return scenario
    # Automatic loads stay at their first guess, since finding them takes several runs' settling.
    setup = replace(scenario.setup, vehicle=replace(scenario.setup.vehicle, find_loads=None))
    return _with_driveline(scenario, _build(scenario, scenario.trial, setup)[1])


def _with_driveline(scenario: Scenario, model: Model) -> Scenario:
    """Put the driveline into the scenario's document. Only the built model knows which parameters it uses."""
    if not model.driveline:
        return scenario
    spec = model.driveline.driveline.spec
    document, files = {"driveline": spec.document}, {"driveline": spec.files}
    return replace(scenario, document=scenario.document | document, files=scenario.files | files)


def _build(scenario: Scenario, trial: Trial, setup: Setup) -> tuple[RunPlan, Model, Meter]:
    compile_ahead(*_LATE_KERNELS)
    with scenario.source.blamed():
        plan = trial.plan()
        model = trial.new_model(setup)
    driveline = model.driveline.driveline if model.driveline else None
    with scenario.source.blamed():
        check_controls(driveline, plan.programs)
    if driveline and not (plan.is_coasting or plan.programs.keys() & PEDALS):
        plan = replace(plan, start_speed=driveline.reachable(plan.start_speed, plan.controls))
    meter = vehicle_meter(model)
    plan = replace(plan, until=plan.until + trial.until, is_filmed=scenario.is_filmed)
    with scenario.source.blamed():
        check_conditions(plan.until, meter)
        plan = replace(
            plan,
            step_readers=scenario.trial.step_readers(model, meter, plan),
            keeps_tick=scenario.trial.fatigue,
        )
    return plan, model, meter


def _run_attempt(scenario: Scenario, progress: Progress, trial: Trial, setup: Setup, name: str) -> Attempt:
    plan, model, meter = _build(scenario, trial, setup)
    settling, running = (f"{stage} {name}".strip() for stage in ("Settling", "Running"))
    on_round = functools.partial(progress, settling, None)
    with scenario.source.blamed():
        if state := trial.start_from:
            preparation = start_from(state, model, setup, meter, plan.start_speed, plan.controls, on_round)
        else:
            preparation = trial.prepare(model, plan, on_round)
    record = trial.record(model, meter, plan, preparation.stop, functools.partial(progress, running))
    record.fixtures = trial.fixtures(model)
    for reader in plan.step_readers:
        reader.finish(record)
    return Attempt(trial, setup, model, record, preparation.warnings)


def _run_rig(rig: Rig, progress: Progress) -> Run:
    bench = rig.new_bench()
    record = bench.run(rig.run.plan(), rig.run.sample_rate, functools.partial(progress, "Running"))
    figures = rig.run.figures(record.values, bench.meter)
    subject = Subject(rig.name, None, bench.step, bench.energy_scale, driveline=bench.driveline)
    warnings = [] if record.stop else rig.run.warnings(figures)
    return Run(rig, summarise("rig", subject, record, figures, warnings), record, figures)


def scene_of(finished: Run) -> "Scene":
    """Give the scene of a run that was filmed."""
    from grouser.results.replay.scene import Scene

    assert finished._model and finished._record.film
    return Scene(finished._model, finished._record.film, finished._record.values, finished._series)


def units_of(finished: Run) -> dict[str, str]:
    """Give the units of the summary's figures, by dotted key. A table's unit holds for all that is in it."""
    channels = [channel for channel in finished._record.meter.channels if not channel.dimension]
    return {
        **SUMMARY_UNITS,
        **{f"result.{name}": unit for name, (_, unit) in finished._figures.items()},
        **{f"result.{name}": unit for name, unit in entry_units(finished._record.cycles).items()},
        **{f"mean.{channel.name}": channel.unit for channel in channels},
    }


def series_of(finished: Run, channels: list[str]) -> dict[str, list[Any]]:
    """Give the samples of those of these channels that the run has, as plain lists."""
    values = finished._record.values
    series = {name: values[name].tolist() for name in channels if name in values}
    for name, (channel, part) in _channel_parts(finished).items():
        if name in channels:
            series[name] = values[channel][:, part].tolist()
    return series


def channel_units_of(finished: Run) -> dict[str, str]:
    """Give the unit of each series of single numbers. That of one part of a channel is named CHANNEL.PART."""
    channels = finished._record.meter.channels
    units = {channel.name: channel.unit for channel in channels}
    return {channel.name: channel.unit for channel in channels if not channel.dimension} | {
        name: units[channel] for name, (channel, _) in _channel_parts(finished).items()
    }


def _channel_parts(finished: Run) -> dict[str, tuple[str, int]]:
    meter = finished._record.meter
    return {
        f"{channel.name}.{label}": (channel.name, part)
        for channel in meter.channels
        if channel.dimension
        for part, label in enumerate(meter.labels.get(channel.dimension, ()))
    }


def answer_of(finished: Run) -> RunData:
    """Gather what is needed to print the run's figures. It has no plots or drawings."""
    units = {name: unit for name, (_, unit) in finished._figures.items()}
    return RunData(finished.summary, finished._scenario.document, finished._series, None, {"units": units})


def run(
    subject: str | Path | dict[str, Any], trial: str | Callable[..., Any] | None = None, **options: Any
) -> Run:
    """Run a trial on a vehicle, or with no `trial`, run a scenario's file or a rig.

    `trial` is a name, or a function as `grouser.trial` takes it.

    The keywords are the scenario's top-level keys; `set` takes a mapping of dotted keys. A run folder is
    written only if `out` is given. Ctrl-C, or the failure of a user's force law, is raised once it has been.
    """
    scenario = read_run(subject, register(trial) if callable(trial) else trial, keyword_overrides(options))
    finished = run_scenario(scenario)
    if scenario.out:
        finished.save(scenario.out)
    if finished._record.error:
        raise finished._record.error
    if finished.summary["status"] == "interrupted":
        raise KeyboardInterrupt
    return finished

"""Weighing runs into a duty cycle, and the stored cycles that it reads."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray
from pytest import approx

import grouser
from grouser.results.report import plots_of
from grouser.results.storage.stored import read_run_folder

STORED = Path(__file__).parents[1] / "stored"
ROAD = {"speed": 10, "duration": 2, "ground": {"roughness": {"iso_class": "B"}}}
FIELD = {"speed": 4, "duration": 3, "ground": {"roughness": {"iso_class": "D"}}}


def car(options, **changes):
    return grouser.run("quarter-car", "straight", **{"fatigue": True} | options | changes)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    home = tmp_path_factory.mktemp("runs")
    return {"road": car(ROAD, out=home / "road"), "field": car(FIELD, out=home / "field")}


def test_damage_adds_up_by_the_shares_of_distance(cli, runs):
    duty = cli("report", runs["road"].folder, runs["field"].folder, "--shares", "70%, 0.3", "--json").json
    road, field = (run.fatigue.equivalent_load.to_series() for run in runs.values())
    damage = 0.7 * road**5 + 0.3 * field**5
    assert duty["parts"] == approx((damage**0.2).to_dict(), rel=5e-4)  # the fine bins' bound
    worst = f"wheel_load[{duty['worst_part']['wheel_load']}]"
    assert duty["equivalent_load"]["wheel_load"] == duty["parts"][worst]
    share = duty["runs"][str(runs["road"].folder)]["damage_share"]["wheel_load"]
    assert share == approx(0.7 * road[worst] ** 5 / damage[worst], rel=2.5e-3)
    assert "Exceedance of wheel load" in Path("duty.html").read_text(encoding="utf-8")


def test_the_matrices_are_those_of_one_km(runs):
    duty = grouser.duty_cycle({runs["road"].folder: 0.25, runs["field"].folder: "75%"})
    road, field = (
        1e3 * r.fatigue.cycles.sum(["range_bin", "mean_bin"]) / r.fatigue.distance for r in runs.values()
    )
    assert duty.fatigue.cycles.sum(["range_bin", "mean_bin"]).values == approx(
        (0.25 * road + 0.75 * field).values
    )


def test_another_slope_afterwards_is_that_of_a_new_run(cli, runs):
    again = car(FIELD, fatigue_slope=8.5, fatigue_cycles=10).summary["result"]
    duty = cli("report", runs["field"].folder, "--slope", 8.5, "--cycles", 10, "--json").json
    assert duty["equivalent_load"] == approx(again["equivalent_load"], rel=1e-12)
    assert (duty["fatigue_slope"], duty["fatigue_cycles"]) == (8.5, 10)
    assert "10 cycles in each km" in cli("report", runs["field"].folder, "--cycles", 10).out


def test_the_report_plots_how_often_each_range_is_exceeded(runs):
    run = runs["field"]
    plots = {plot["title"]: plot for plot in plots_of(read_run_folder(run.folder))}
    line = plots["Exceedance of spring force"]["data"][0]
    part = run.fatigue.sel(part=f"spring_force[{line['name']}]")
    counts = [float(part.fine_cycles.where(part.fine_range > 1e3 * 0.9999 * y).sum()) for y in line["y"]]
    assert line["x"] == approx(1e3 * np.array(counts) / run.fatigue.distance)
    assert "Range and mean of spring force" in plots


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        ("0.7", "2 runs and 1 shares"),
        ("70,30", "add up to 10000%"),
        ("1.5,-0.5", "above 0"),
        ("a,b", "--shares"),
    ],
)
def test_bad_shares_are_refused(cli, runs, shares, words):
    outcome = cli("report", runs["road"].folder, runs["field"].folder, "--shares", shares)
    assert outcome.status == 2 and words in outcome.err


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: car(ROAD, fatigue=False), "counted no cycles"),
        (lambda: car(ROAD, fatigue_slope=3), "choose one with slope"),
        (lambda: car(ROAD, speed=0), "no share of the distance"),
        (lambda: grouser.run("truck", "straight", fatigue=True, **ROAD), "same vehicle"),
    ],
)
def test_runs_that_do_not_fit_are_refused(runs, tmp_path, make, words):
    with pytest.raises(grouser.InputError, match=words):
        grouser.duty_cycle({runs["road"].folder: 0.5, make().save(tmp_path): 0.5})


def test_another_payload_draws_a_warning(runs, tmp_path):
    laden = car(ROAD, set={"vehicle.hull.mass": 400}).save(tmp_path)
    warnings = grouser.duty_cycle({runs["road"].folder: 0.5, laden: 0.5}).summary["warnings"]
    assert "vehicle.hull.mass" in warnings[0]


def test_a_run_that_replaces_another_leaves_none_of_its_cycles(tmp_path):
    car(ROAD, unfiltered="speed", out=tmp_path)
    car(ROAD, fatigue=False, out=tmp_path)
    assert [path.name for path in tmp_path.glob("*.nc")] == ["series.nc"]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda stored: stored.assign_attrs(format=2), "newer"),
        (lambda stored: stored.isel(range_bin=slice(5)), "wrong shape"),
        (lambda stored: stored.drop_vars("fine_range"), "no fine_range"),
    ],
)
def test_damaged_cycles_are_refused(runs, tmp_path, spoil, words):
    folder = shutil.copytree(runs["road"].folder, tmp_path / "run")
    spoil(xarray.load_dataset(folder / "fatigue.nc")).to_netcdf(folder / "fatigue.nc", engine="h5netcdf")
    with pytest.raises(grouser.InputError, match=words):
        grouser.duty_cycle({folder: 1})


def test_the_files_of_format_1_still_open(cli):
    folder = shutil.copytree(STORED / "wheel-run-format-1", Path("run"))
    for name in ("fatigue", "unfiltered"):
        (folder / f"{name}.nc").write_bytes(gzip.decompress((STORED / f"{name}-format-1.nc.gz").read_bytes()))
    stored = xarray.load_dataset(folder / "fatigue.nc").equivalent_load.to_series().to_dict()
    assert cli("report", folder, "--shares", 1, "--json").json["parts"] == approx(stored)
    assert cli("export", folder, "a.csv", "--unfiltered", "--json").json["columns"] == 3

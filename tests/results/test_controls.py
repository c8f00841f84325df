"""In a browser, the controls of a report and of a comparison agree with what is drawn, also after Back."""

import json
import re

import numpy as np
import pytest
from browser import choices, go_away_and_back, needs_chromium, opened

pytestmark = needs_chromium


def check_explorer(page, runs):
    """`runs` are by the label that their lines have."""
    y, x = (page.input_value(axis) for axis in ("#y", "#x"))
    page.wait_for_selector(f'#explored[data-shown="{y} against {x}"]')
    lines = page.evaluate("element('explored').data")
    assert len(lines) == len(runs)
    for line, run in zip(lines, runs, strict=True):
        recorded = run.series[y].values
        assert line["y"] == pytest.approx(recorded, abs=(recorded.max() - recorded.min()) / 8000)
        assert line["mode"] == ("markers" if page.is_checked("#dots") else "lines")


def check_side_view(page, run):
    frame = json.loads((run.folder / "report.json").read_text())["side_views"][
        int(page.input_value("#frame"))
    ]
    (view,) = (side for side in frame["sides"] if side["title"] == page.input_value("#side"))
    drawn = page.eval_on_selector_all(
        "#whole path:not(.scale)", "paths => paths.map(p => p.getAttribute('d'))"
    )
    is_same = drawn == re.findall(r' d="([^"]*)"', view["layers"])
    assert is_same
    assert float(page.inner_text("#time").split()[0]) == pytest.approx(frame["time"], abs=6e-4)


def column(page, table, index):
    return page.locator(f"{table} tbody td:nth-child({index})").all_inner_texts()


def explored(page, y, x):
    page.select_option("#y", y)
    page.select_option("#x", x)
    page.wait_for_selector(f'#explored[data-shown="{y} against {x}"]')
    return page.evaluate("element('explored').data")


def check_the_answer_comes_first(page, run, name):
    assert page.title() == f"{name}: steer"
    assert page.inner_text("h1") == f"{name}: steer ok"
    tops = [page.locator(part).bounding_box()["y"] for part in ("#figures", "#energy", "#plot0")]
    assert tops == sorted(tops)
    assert f"{run.summary['result']['radius']:.4g} m\nradius" in page.inner_text("#figures")
    assert "pin forces [kN]" in page.text_content("#close_up")


def check_a_channel_with_parts(page, run):
    lines = explored(page, "wheel_load_left", "yaw")
    loads = run.series.wheel_load_left
    assert [line["name"] for line in lines] == loads.wheel_left.values.tolist()
    for line, load in zip(lines, loads.values.T, strict=True):
        for shown, recorded in ((line["x"], run.series.yaw.values), (line["y"], load)):
            assert shown == pytest.approx(recorded, abs=float(np.ptp(recorded)) / 8000)  # as the manual says


def test_a_report(browser, filmed, name):
    """Opening a page takes seconds, so one test does all that there is to do with it."""
    with opened(browser, filmed.folder / "report.html") as page:
        first_choices = choices(page)
        check_the_answer_comes_first(page, filmed, name)
        check_a_channel_with_parts(page, filmed)

        peaks = {side: filmed.series[f"link_tension_peak_{side}"] for side in ("left", "right")}
        side = max(peaks, key=lambda side: peaks[side].max())
        time = float(peaks[side].idxmax())
        assert f"at {time:.3f} s, {side} track" in page.inner_text("#peak-loads")
        page.click("[data-peak=peak_link_tension]")
        assert page.input_value("#side") == f"{side} track"
        shown = float(page.inner_text("#time").split()[0])
        assert abs(round(1000 * (shown - time))) <= 3  # ms: half a sample, as the page rounds it
        check_side_view(page, filmed)
        assert "absorbed power" in page.inner_text("#ride") and "link passing" not in page.inner_text("#ride")

        toolbar, curves = (
            page.locator(f"#plot1 {part}").first.bounding_box() for part in (".modebar", ".nsewdrag")
        )
        assert toolbar["y"] + toolbar["height"] <= curves["y"]

        first, sizes = column(page, "#energy", 2), {"J": 1, "kJ": 1000}
        by_size = sorted(first, key=lambda text: float(text.split()[0]) * sizes[text.split()[1]])
        assert {text.split()[1] for text in first} == set(sizes)
        for expected in (by_size, by_size[::-1], first):
            page.click("#energy th:nth-child(2) button")
            assert column(page, "#energy", 2) == expected

        page.select_option("#side", "right track")
        page.locator("#frame").fill("1")
        page.select_option("#y", "yaw")
        page.check("#dots")
        check_side_view(page, filmed)
        check_explorer(page, [filmed])
        go_away_and_back(page, first_choices)
        check_side_view(page, filmed)
        check_explorer(page, [filmed])


def test_a_comparison_of_different_vehicles(browser, cli, filmed, wheeled, name):
    differences = cli("report", filmed.folder, wheeled.folder, "--json").json["differences"]
    assert differences["speed"] == {"sand": 3, "wheel": 2} and "sample_rate" not in differences
    first, second = (run.summary["result"]["mean_speed"] for run in (filmed, wheeled))
    with opened(browser, "comparison.html") as page:
        first_choices = choices(page)
        assert f"{second:.4g} m/s {100 * (second / first - 1):+.1f}%" in page.inner_text("#results")
        assert name in page.inner_text("#differences")
        overflows = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"
        assert page.eval_on_selector_all(".scrolled", overflows) == 0
        assert page.locator("#differences th").all_inner_texts() == ["key", "sand", "wheel"]
        assert "speed\t3 m/s\t2 m/s" in page.inner_text("#differences")
        power = page.locator("#results tr", has_text="drive power")
        assert filmed.summary["result"]["drive_power"] > wheeled.summary["result"]["drive_power"]
        assert "Less is better" in power.inner_text() and power.locator(".better").count() == 1

        assert len(explored(page, "pin_speed_left", "time")) == 1
        assert "wheel has no pin_speed_left" in page.inner_text("#meaning")
        lines = explored(page, "speed", "time")
        assert [(line["name"], line["x"][-1]) for line in lines] == [("sand", 2), ("wheel", 1)]
        page.check("#dots")
        check_explorer(page, [filmed, wheeled])
        go_away_and_back(page, first_choices)
        check_explorer(page, [filmed, wheeled])

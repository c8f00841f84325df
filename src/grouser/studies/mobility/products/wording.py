"""A map's figures in words, for the terminal and for its pages."""

import datetime
from typing import Any

from grouser.studies.mobility.reasons import Reason

MEANINGS = {
    "go": "The share of the area with data that can be driven up, down and across.",
    "V50": "The mean speed over the fastest half of the area, with no-go as 0.1 mph.",
    "V80": "The same over the fastest 80%.",
    "expected go": "The mean of the chance of go, over the ranges of the soils.",
}


def speed_text(speed: float) -> str:
    return f"{speed:.3g} m/s, {3.6 * speed:.3g} km/h"


def share_text(share: float | None) -> str:
    """A share is written as 0% or 100% only if it is so."""
    if share is None:
        return "none"
    return "under 0.1%" if 0 < share < 5e-4 else "over 99.9%" if 1e-9 < 1 - share < 5e-4 else f"{share:.1%}"


def headline_rows(summary: dict[str, Any]) -> list[tuple[str, str]]:
    area = summary["area"]
    rows = [
        ("go", share_text(summary["go_share"])),
        ("V50", speed_text(summary["v50"])),
        ("V80", speed_text(summary["v80"])),
    ]
    if "expected_go_share" in summary:
        rows.append(("expected go", share_text(summary["expected_go_share"])))
    rows.append(("area with data", f"{area / 1e6:,.5g} km²" if area >= 1e6 else f"{area:,.0f} m²"))
    if route := summary.get("route"):
        if route["time"] is None:
            rows.append(("route", f"none. {route['blocked_by']}"))
        else:
            rows.append(
                ("route", f"{route['length']:,.0f} m in {datetime.timedelta(seconds=round(route['time']))}")
            )
    return rows


def reason_rows(summary: dict[str, Any]) -> list[tuple[str, str]]:
    reasons = [(Reason[key.upper()], share) for key, share in summary["reasons"].items()]
    return [("no-go: " * reason.is_no_go + reason.text, share_text(share)) for reason, share in reasons]

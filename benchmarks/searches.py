"""How long each search for a limit takes for the carrier, settling and judging included.

python benchmarks/searches.py [band|links] [TRIAL...]
"""

import sys
import time

import timing  # noqa: F401 (it keeps the linear algebra on one core)

import grouser

SEARCHES = {
    "grade": {},
    "step": {},
    "gap": {},
    "half-round": {},
    "ride": {"ground": {"roughness": {"iso_class": "E"}}},
}


def main() -> None:
    chosen = set(sys.argv[1:])
    models = [model for model in ("band", "links") if model in chosen] or ["band"]
    print("tracks  trial       attempts  seconds  limit")
    for tracks in models:
        for trial in [name for name in SEARCHES if name in chosen] or SEARCHES:
            options = SEARCHES[trial] | {"tracks": tracks}
            ground = options.get("ground", {"obstacles": {"kind": "step", "at": 10, "height": 0.1}})
            grouser.run("carrier", "straight", tracks=tracks, ground=ground, duration=0.1)  # to compile
            began = time.perf_counter()
            summary = grouser.run("carrier", trial, **options).summary
            seconds = time.perf_counter() - began
            limits = [
                f"{name} {value}" for name, value in summary["result"].items() if name.endswith("_limit")
            ]
            print(
                f"{tracks:6}  {trial:10}  {len(summary['attempts']):8}  {seconds:7.1f}  {', '.join(limits)}"
            )


if __name__ == "__main__":
    main()

"""What a driveline adds to the cost of `carrier`. Run: python benchmarks/driveline.py"""

from timing import grouser_case, interleaved

from grouser.files import library

_RUN = {"speed": 5.0, "delta_v": 0.5, "duration": 5.0}


def main() -> None:
    cases = {
        name: grouser_case("carrier", "steer", driveline=name, **_RUN)
        for name in library.entries("drivelines")
        if name != "4x4"
    }
    costs = interleaved({"speed control": grouser_case("carrier", "steer", **_RUN), **cases})
    print(f"{'drive':<26}{'CPU s/s':>9}{'added':>8}")
    for name, cost in costs.items():
        print(f"{name:<26}{cost:>9.4f}{cost / costs['speed control'] - 1:>8.1%}")


if __name__ == "__main__":
    main()

"""The cost of the loader on a road and on soil."""

from timing import grouser_case, interleaved

SOIL = "rubicon-sandy-loam"


def main() -> None:
    cases = {
        "road": grouser_case("loader", speed=5, duration=60),
        "soil": grouser_case("loader", speed=5, duration=60, soil=SOIL),
        "soil, turning": grouser_case("loader", "steer", speed=2, duration=60, soil=SOIL),
        "soil, rough": grouser_case(
            "loader", speed=3, duration=60, soil=SOIL, ground={"roughness": {"iso_class": "D"}}
        ),
    }
    print("loader on      times real time")
    for name, cost in interleaved(cases).items():
        print(f"{name:13}  {1 / cost:15.0f}")


if __name__ == "__main__":
    main()

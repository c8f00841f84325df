"""What the trials in which the driver follows a line have in common."""

from collections.abc import Callable
from functools import partial
from typing import Any

from grouser.control.route_following import Follower, PreviewDriverSpec, follower_of
from grouser.engine.initialisation import Preparation, prepare
from grouser.engine.model import Model
from grouser.engine.setup import Setup
from grouser.files.errors import Refusal
from grouser.ground.routes.line import Line
from grouser.numerics.channels import Fixture
from grouser.recording.running import RunPlan
from grouser.trials.driving.turning_start import start_in_turn


def check_driver(setup: Setup, driver: PreviewDriverSpec) -> None:
    """Refuse a vehicle that the driver cannot steer, and keys of the driver that have no effect on it."""
    steering = setup.vehicle.steering
    if steering == "none":
        raise Refusal("this vehicle has no steering; choose another trial, or give it [steering]", ("trial",))
    if steering != "skid" and driver.gain:
        raise Refusal(
            f"this sets a speed difference, so it has no effect on {steering} steering; change preview_time",
            ("driver", "gain"),
        )
    if steering == "skid" and "anticipates" in driver.model_fields_set:
        raise Refusal("this has no effect on skid steering; remove it", ("driver", "anticipates"))
    if driver.easing and not (steering == "ackermann" and driver.anticipates):
        raise Refusal(
            "this has no effect unless the driver anticipates with steered wheels; remove it",
            ("driver", "easing"),
        )


def following_model(setup: Setup, line: Line, driver: PreviewDriverSpec, **speeds: Any) -> Model:
    """Build a model with the driver in it. `speeds` are the keywords of `Follower` for speeds along the line."""
    follower = partial(Follower, line=line, spec=driver, **speeds)
    model = Model(setup.vehicle, setup.ground, setup.settings, setup.driveline, [follower])
    driveline = model.driveline if setup.vehicle.steering == "skid" else None
    if driveline and "steering" not in driveline.driveline.controls:
        raise setup.driveline[0].error((), "nothing in this driveline responds to steering; choose another")
    return model


def prepare_to_follow(model: Model, plan: RunPlan, on_round: Callable[[], None]) -> Preparation:
    run_up = partial(start_in_turn, model, follower_of(model))
    return prepare(model, plan.start_speed, on_round, plan.controls, run_up=run_up)


def line_fixtures(model: Model) -> list[Fixture]:
    places, meaning = follower_of(model).places, "the route's centre line in the start frame"
    return [
        Fixture(f"route_{axis}", "m", meaning, "route_point", values=values)
        for axis, values in (("x", places.real), ("y", places.imag))
    ]

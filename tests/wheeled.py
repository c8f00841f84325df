"""Wheeled vehicles and soils that several tests use."""

import grouser

LOAM = {"n": 0.66, "kc": 6900, "kphi": 752e3, "au": 5e8, "cohesion": 3700, "friction_angle": "30 deg"}
SAND = {"n": 0.79, "kc": 102e3, "kphi": 5301e3, "cohesion": 1300, "friction_angle": "31 deg"}
NOT_DIGGING = {"slip_sinkage": False}
IDEAL_GRIP = {"tire_grip": False}
UNDAMPED = {"soil_damping": False, "wave_resistance": False} | NOT_DIGGING
SIZE = {"diameter": 1.25, "width": 0.36, "mass": 150}
ACKERMANN = {"kind": "ackermann", "max_angle": "30 deg"}


def rig(load=25000, **tire):
    """One guided wheel."""
    spring = {} if tire.keys() & {"spring", "springs"} or tire.get("model") == "rigid" else {"stiffness": 9e5}
    return {
        "hull": {"mass": load / 9.81 - 150, "centre": [0, 0, 0], "size": [0.8] * 3, "frontal_area": 0},
        "wheels": {"guided": True, "tire": SIZE | spring | tire, "axles": [{"x": 0, "z": 0, "gauge": 0}]},
    }


def truck(component="independent-axle", steering=ACKERMANN, axle=None, **wheels):
    """Two axles, 4 m apart and 2 m wide, with the centre of gravity halfway."""
    axles = [{"component": component, "x": x, "z": 0, "gauge": 2.0, **(axle or {})} for x in (2, -2)]
    if steering["kind"] == "ackermann":
        axles[0]["steered"] = True
    return {
        "hull": {"mass": 9000, "centre": [0, 0, 0.5], "size": [6, 2.2, 1.5]},
        "wheels": {"tire": SIZE | {"stiffness": 9e5}, "axles": axles, "steering": steering, **wheels},
    }


def sound(vehicle, trial=None, **options):
    """A run that ends well. Symplectic Euler at 1 ms balances these to 1e-4; a lost term shows as per cents."""
    run = grouser.run(vehicle, trial, **options)
    assert run.summary["status"] == "ok"
    assert run.summary["energy_residual"] < 2e-3
    return run


def at_rest(vehicle, **options):
    return sound(vehicle, "equilibrium", duration=0.1, **options).summary["mean"]

"""Building the rigid couplings into the network's mobility, and refusing a network that cannot run."""

from dataclasses import dataclass

import numpy as np

from grouser.driveline.network.layout import CouplingPlan, NetworkLayout, listed
from grouser.driveline.network.tables import FRICTION, RIGID, SOURCE
from grouser.numerics.structs import Array

_ZERO = 1e-10  # relative
LONGEST_STEP = 5e-4  # s; a clutch's slip and a shift take hundreds of these
_RADIANS_PER_STEP = 0.3  # of the fastest oscillation; its frequency is then right within 0.4 %
_DECAY_PER_STEP = 0.5  # of the fastest decay; 2 is the limit of stability


@dataclass(frozen=True)
class Reduction:
    motions: Array  # shafts x freedoms: the speeds that the rigid couplings allow, with unit inertia
    mobility: Array
    recovery: Array
    longest_step: float  # s
    frequency: float  # rad/s, of the fastest oscillation, with the vehicle's joints held


def null_space(matrix: Array) -> Array:
    """Give orthonormal columns that `matrix` takes to zero."""
    if not len(matrix):
        return np.eye(matrix.shape[1])
    _, values, directions = np.linalg.svd(matrix)
    return np.asarray(directions[np.count_nonzero(values > _ZERO * max(values[0], 1.0)) :].T)


def rows_of(layout: NetworkLayout, couplings: list[CouplingPlan]) -> Array:
    return np.array([layout.row(coupling) for coupling in couplings]).reshape(-1, len(layout.shafts))


def reduce_network(layout: NetworkLayout) -> Reduction:
    _check_connected(layout)
    rigid = [coupling for coupling in layout.couplings if coupling.role == RIGID]
    constraints = rows_of(layout, rigid)
    allowed = null_space(constraints)
    _check_free(layout, rigid, constraints, allowed)
    inertias = np.array([shaft.inertia for shaft in layout.shafts])
    values, modes = np.linalg.eigh(allowed.T @ (inertias[:, None] * allowed))
    if values[0] <= 1e-13 * values[-1] or values[-1] <= 0:
        raise _without_inertia(layout, allowed @ modes[:, 0])
    motions = allowed @ modes / np.sqrt(values)
    mobility = motions @ motions.T
    # What is left of each shaft's load after accelerating it is what the rigid couplings carry.
    recovery = np.linalg.pinv(constraints.T) @ (inertias[:, None] * mobility - np.eye(len(inertias)))
    return Reduction(motions, mobility, recovery, *_step_and_frequency(layout, motions))


def _check_connected(layout: NetworkLayout) -> None:
    joined = [set(coupling.shafts) for coupling in layout.couplings]
    joined.append({outlet.shaft for outlet in layout.outputs})  # through the vehicle
    groups = [{index} for index in range(len(layout.shafts))]
    for shafts in filter(None, joined):
        touched = [group for group in groups if group & shafts]
        groups = [group for group in groups if not group & shafts] + [set().union(*touched)]
    if len(groups) > 1:
        groups.sort(key=len)
        loose = [layout.shafts[index].name for index in sorted(groups[0])]
        on_them = [coupling.element for coupling in layout.couplings if groups[0] & set(coupling.shafts)]
        raise layout.error(
            loose,
            f"the network is disconnected: nothing joins {listed(loose + on_them)} to "
            f"'{layout.shafts[min(groups[-1])].name}' and the rest; add a gear, clutch or spring between them",
        )


def _check_free(layout: NetworkLayout, rigid: list[CouplingPlan], constraints: Array, allowed: Array) -> None:
    for index, shaft in enumerate(layout.shafts):
        if np.linalg.norm(allowed[index]) < _ZERO:
            names = _holders(rigid, constraints, np.eye(len(layout.shafts))[index])
            raise layout.error(
                names,
                f"the network is locked solid: {listed(names)} leave '{shaft.name}' no motion; "
                "make the ratios round their loop agree, or put a clutch or a differential in it",
            )
    for coupling in layout.couplings:
        row = layout.row(coupling)
        is_parallel = coupling.role == FRICTION and np.linalg.norm(row @ allowed) < _ZERO
        if is_parallel and not (layout.gearbox and coupling is layout.couplings[layout.gearbox.coupling]):
            names = [*_holders(rigid, constraints, row), coupling.element]
            raise layout.error(
                names,
                f"it can never slip, since {listed(names[:-1])} join its shafts rigidly; remove one of them",
            )
    sources = [
        coupling
        for coupling in layout.couplings
        if coupling.role == SOURCE and coupling.start_rate is not None
    ]
    for count, source in enumerate(sources):
        holders = rigid + sources[:count]
        rows = rows_of(layout, holders)
        if np.linalg.norm(layout.row(source) @ null_space(rows)) < _ZERO:
            names = [*_holders(holders, rows, layout.row(source)), source.element]
            raise layout.error(
                names,
                f"the network is locked solid: {listed(names)} set the same speed; give one a capacity",
            )


def _holders(couplings: list[CouplingPlan], rows: Array, motion: Array) -> list[str]:
    """Find the elements whose rows add up to `motion`."""
    shares = np.abs(np.linalg.lstsq(rows.T, motion, rcond=None)[0])
    return [c.element for c, share in zip(couplings, shares, strict=True) if share > 1e-8 * shares.max()]


def _without_inertia(layout: NetworkLayout, motion: Array) -> Exception:
    moving = set(np.flatnonzero(np.abs(motion) > 1e-6 * np.abs(motion).max()).tolist())
    names = [layout.shafts[index].name for index in sorted(moving)]
    elements = [coupling.element for coupling in layout.couplings if moving & set(coupling.shafts)]
    return layout.error(
        names,
        f"{listed(names)} can move without inertia{f', at {listed(elements)}' if elements else ''}; "
        "give a shaft there an inertia, or a slider a mass",
    )


def _step_and_frequency(layout: NetworkLayout, motions: Array) -> tuple[float, float]:
    rows = rows_of(layout, layout.couplings) @ motions
    stiffness = np.array([coupling.stiffness for coupling in layout.couplings])
    damping = np.array([coupling.damping for coupling in layout.couplings])
    springs = [rows.T * stiffness @ rows]
    if gearbox := layout.gearbox:
        for gear, ratio in gearbox.ratios.items():
            row = layout.row(layout.couplings[gearbox.coupling], [1.0, -ratio]) @ motions
            springs.append(springs[0] + gearbox.stiffnesses[gear] * np.outer(row, row))
    frequency = np.sqrt(max(np.linalg.eigvalsh(np.array(springs)).max(), 0.0))
    decay = np.linalg.eigvalsh(rows.T * damping @ rows)[-1]
    step = 1 / max(1 / LONGEST_STEP, frequency / _RADIANS_PER_STEP, decay / _DECAY_PER_STEP)
    return float(step), float(frequency)

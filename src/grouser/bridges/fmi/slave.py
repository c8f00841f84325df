"""What the host of a unit calls, through the shared library of PythonFMU.

That library frees the instance at any exception, and again when the host does. So only the constructor raises. Any
later fault is logged, and fails the step.
"""

import logging
import re
import tempfile
import uuid
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import pythonfmu
from pythonfmu.enums import Fmi2Causality, Fmi2Status, Fmi2Variability

from grouser.bridges.fmi.contents import read_contents
from grouser.bridges.fmi.inputs import Ways, keywords_of
from grouser.bridges.fmi.variables import WARNING_COUNT, FmiVariable, base_units, unit_name
from grouser.files.cautions import collecting
from grouser.files.errors import InputError
from grouser.files.version import VERSION
from grouser.simulation.simulation import Stopped
from grouser.state.snapshots import Snapshot

log = logging.getLogger("grouser")

_FACTS = "fmu"  # the key of the unit's own state among a snapshot's facts
_USUAL_STEP, _USUAL_END = 0.01, 10.0  # s, which a host may propose to its user


@dataclass(frozen=True, eq=False)
class UnitState:
    """A snapshot, or the reason why there is none. Its bytes are those of a snapshot's file."""

    snapshot: Snapshot | None
    problem: str = ""

    @cached_property
    def serialised(self) -> bytes:
        """A host asks first for their number, and then for the bytes."""
        if not self.snapshot:
            return b""
        with tempfile.TemporaryDirectory() as folder:
            self.snapshot.save(path := Path(folder, "state"))
            return path.read_bytes()


class VehicleSlave(pythonfmu.Fmi2Slave):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        try:
            self._begin(
                Path(self.resources), is_hosted="visible" in options
            )  # the builder gives no such option
        except (InputError, Stopped) as error:
            log.error("%s: %s", self.instance_name, error)
            raise

    def _begin(self, folder: Path, is_hosted: bool) -> None:
        self._contents = contents = read_contents(folder)
        self.modelName = "grouser_" + re.sub(r"[^A-Za-z0-9]", "_", contents.name)[:60]
        self.description = f"An off-road vehicle. The host needs Python with Grouser {contents.grouser}."
        self.guid = uuid.uuid4()  # the default one holds this machine's network address
        self.default_experiment = pythonfmu.DefaultExperiment(0.0, _USUAL_END, _USUAL_STEP)
        self._inputs = [variable for variable in contents.variables if variable.start is not None]
        self._values = {variable.name: variable.start for variable in self._inputs}
        self._ways: Ways = {}
        self._fault = ""
        for variable in contents.variables:
            self._register(variable)
        if not is_hosted:
            return
        with collecting():
            self._simulation = contents.new_simulation(folder)
        self._channels = self._simulation.channels
        self._check_outputs()
        if contents.grouser != VERSION:
            self._warn(
                f"Grouser {contents.grouser} wrote this FMU and {VERSION} runs it, so results may differ."
            )

    def _check_outputs(self) -> None:
        for variable in self._contents.variables:
            try:
                self._get(variable)
            except LookupError:
                raise InputError(
                    f"Grouser {VERSION} has no output {variable.name} for this vehicle; write the FMU again, "
                    f"or install Grouser {self._contents.grouser}"
                ) from None

    def _register(self, variable: FmiVariable) -> None:
        is_input = variable.start is not None
        scalar = getattr(pythonfmu, variable.kind)(
            variable.name,
            description="".join(letter for letter in variable.meaning if letter.isprintable()) or None,
            causality=Fmi2Causality.input if is_input else Fmi2Causality.output,
            variability=Fmi2Variability.continuous if variable.kind == "Real" else Fmi2Variability.discrete,
            getter=lambda: self._get(variable),
            setter=lambda value: self._set(variable, value),
        )
        self.register_variable(scalar, nested=False)

    def _get(self, variable: FmiVariable) -> Any:
        if variable.start is not None:
            return self._values[variable.name]
        if variable.key == WARNING_COUNT:
            return self._simulation.warnings_told
        value = self._channels[variable.key]
        return value if variable.part is None else value[variable.part]

    def _set(self, variable: FmiVariable, value: Any) -> None:
        if variable.start is None:
            self._fail(f"{variable.name} is an output, and cannot be set")
        else:
            self._values[variable.name] = value

    def to_xml(self, model_options: Any = None) -> Element:
        """Add what PythonFMU leaves out: units, and that no output follows an input within the same instant."""
        root: Element = super().to_xml(model_options or {})
        units = {variable.unit for variable in self._contents.variables} - {""}
        definitions = Element("UnitDefinitions")
        for unit in sorted(units):
            SubElement(SubElement(definitions, "Unit", name=unit_name(unit)), "BaseUnit", base_units(unit))
        root.insert(1, definitions)
        for variable, element in zip(self._contents.variables, root.iter("ScalarVariable"), strict=True):
            if variable.unit:
                element[0].set("unit", unit_name(variable.unit))
        (structure,) = root.iter("ModelStructure")
        initial = SubElement(structure, "InitialUnknowns")
        for output in structure[0]:
            output.set("dependencies", "")
            SubElement(initial, "Unknown", output.attrib)
        return root

    def exit_initialization_mode(self) -> None:
        for note in self._simulation.notes:
            self._tell(note, Fmi2Status.ok)
        self._report()

    def do_step(self, current_time: float, step_size: float) -> bool:
        if self._fault:
            return self._fail(self._fault)
        if step_size == 0.0:
            return True
        try:
            keywords, ways = keywords_of(self._inputs, list(self._values.values()), self._ways)
            self._channels = self._simulation.step(step_size, **keywords)
        except Exception as error:  # a user's force law may raise anything
            self._channels = self._simulation.channels
            self._report(is_last=True)
            cause = str(error) if isinstance(error, InputError | Stopped) else repr(error)
            return self._fail(f"The step from {current_time:g} s failed: {cause}")
        self._ways = ways
        self._report()
        return True

    def terminate(self) -> None:
        self._report(is_last=True)

    def _report(self, is_last: bool = False) -> None:
        for warning in self._simulation.new_warnings(is_last):
            self._warn(warning)

    def _warn(self, text: str) -> None:
        self._tell(text, Fmi2Status.warning)
        log.warning("%s: %s", self.instance_name, text)  # a host's log is often switched off

    def _fail(self, text: str) -> bool:
        """No step succeeds from now on, until a state is set."""
        self._fault = text
        self._tell(text, Fmi2Status.error)
        log.error("%s: %s", self.instance_name, text)
        return False

    def _tell(self, text: str, status: Any) -> None:
        """The host takes a message as a format of printf, in which # also marks a variable."""
        self.log(text.replace("%", "%%").replace("#", "##").encode(errors="replace").decode(), status)

    def _get_fmu_state(self) -> UnitState:
        snapshot = self._simulation.snapshot()
        own = {"values": dict(self._values), "ways": dict(self._ways), "fault": self._fault}
        return UnitState(replace(snapshot, facts=snapshot.facts | {_FACTS: own}))

    def _set_fmu_state(self, state: UnitState) -> None:
        try:
            if not state.snapshot:
                raise InputError(state.problem)
            own = state.snapshot.facts.get(_FACTS)
            if not own or list(own["values"]) != list(self._values):
                raise InputError("it is not a state of this FMU; give one that this FMU has made")
            self._simulation.restore(state.snapshot)
        except InputError as error:
            self._fail(f"The state cannot be set: {error}")
            return
        self._values, self._ways, self._fault = dict(own["values"]), dict(own["ways"]), own["fault"]
        self._channels = self._simulation.channels

    @staticmethod
    def _fmu_state_to_bytes(state: UnitState) -> bytes:
        return state.serialised

    @staticmethod
    def _fmu_state_from_bytes(content: bytes) -> UnitState:
        try:
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, "state")).write_bytes(content)
                return UnitState(replace(Snapshot.load(path), name="the state"))
        except (InputError, OSError) as error:
            return UnitState(None, str(error).rpartition(f"{Path('/state')}: ")[2])

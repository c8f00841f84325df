"""A kernel runs its own copies of the routines that it calls. `.ci/check-install` compares whole runs bit for bit."""

import subprocess
import sys
from unittest import mock

from numba.core.codegen import JITCodeLibrary

from grouser.numerics.compiling import Kernel, inline, routine
from grouser.numerics.structs import Number, Table

# Two routines with one symbol, which give 1 and 2, stand in for two roundings of one routine.
SCRIPT = """
import itertools, math
from numba.core.bytecode import FunctionIdentity
from grouser.numerics.compiling import Kernel, routine
from grouser.numerics.structs import Number, Table

ROUTINE = '''
@routine
def answer(number):
    for _ in range(int(number.value)):
{too_long_to_inline}
    number.value = {value} + 0.0 * number.value
'''

def define(value):
    FunctionIdentity._unique_ids = itertools.count(1000)
    filler = "        number.value = math.sin(number.value)\\n" * 100
    exec(ROUTINE.format(value=value, too_long_to_inline=filler), globals())
    return answer

def run_a_new_kernel_that_calls(callee):
    def entry(number: Number) -> None:
        callee(number)
        callee(number)

    number = Table(Number)
    Kernel(entry)(number)
    print(number.item("value"))

first = define(1.0)
run_a_new_kernel_that_calls(first)
run_a_new_kernel_that_calls(define(2.0))
run_a_new_kernel_that_calls(first)
"""


def test_a_kernel_does_not_call_another_copy_of_its_routine():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["1.0", "2.0", "1.0"]


def test_only_the_kernel_becomes_machine_code():
    @inline
    def doubled(value):
        return 2.0 * value

    @routine
    def double_thrice(number):
        for _ in range(3):
            number.value = doubled(number.value)

    def entry(number: Number) -> None:
        double_thrice(number)

    number, finish = Table(Number, value=1.0), JITCodeLibrary._finalize_specific
    with (
        mock.patch("grouser.numerics.compiling.folder_of", return_value=None),
        mock.patch.object(JITCodeLibrary, "_finalize_specific", autospec=True, side_effect=finish) as emitted,
    ):
        Kernel(entry)(number)
    names = [call.args[0].name.split(".")[-1] for call in emitted.call_args_list]
    assert number.item("value") == 8.0
    assert "entry" in names and not {"doubled", "double_thrice"} & set(names)

"""Loops over a band's samples take whole blocks of rows, since a row that is left over costs as much as a block.

The spare rows at the end of the last block belong to no vehicle, and nothing may depend on what they hold.
"""

import llvmlite.binding

from grouser.numerics.compiling import inline
from grouser.numerics.intrinsics import choose, padded, part
from grouser.numerics.structs import Rows, S
from grouser.numerics.values import Vec
from grouser.numerics.vectors import ZERO

BLOCK = 8 if llvmlite.binding.get_host_cpu_features().get("avx512f") else 4  # rows in a vector register


@inline
def whole_blocks(count: int) -> int:
    return (count + (BLOCK - 1)) & -BLOCK


@inline
def in_blocks(rows: Rows[S], first: int, count: int) -> Rows[S]:
    """Take `count` rows from `first` on, and those after them that fill the last block."""
    return part(padded(rows), first, whole_blocks(count))


@inline
def updated_vector(condition: bool, new: Vec, old: Vec) -> Vec:
    return chosen(condition, new, old + ZERO)


@inline
def chosen(condition: bool, if_true: Vec, if_false: Vec) -> Vec:
    return Vec(
        choose(condition, if_true.x, if_false.x),
        choose(condition, if_true.y, if_false.y),
        choose(condition, if_true.z, if_false.z),
    )

"""Posts as bytes, which `web/runs/session.js` reads.

A message is any number of posts. Each has the lengths of its two parts, then JSON with its key and its value, and then
the bytes of the arrays in that value. All three are padded to eight bytes, so that a page reads the arrays in place.
"""

import json
import struct
from collections.abc import Iterator
from typing import Any

_LENGTHS = struct.Struct("<II")


def packed_post(key: str, value: dict[str, Any] | None) -> bytes:
    arrays = bytearray()

    def stored(array: Any) -> dict[str, Any]:
        place = {"array": array.dtype.name, "offset": len(arrays), "length": array.size}
        arrays.extend(array.tobytes() + bytes(-array.nbytes % 8))
        return place

    text = json.dumps([key, value], default=stored, allow_nan=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return _LENGTHS.pack(len(text), len(arrays)) + text + arrays


def split_posts(message: bytes) -> Iterator[tuple[str, Any, bytes]]:
    """Yield each post's key, its value without the arrays' numbers, and its bytes."""
    start = 0
    while start < len(message):
        text, arrays = _LENGTHS.unpack_from(message, start)
        middle = start + _LENGTHS.size + text
        key, value = json.loads(message[middle - text : middle])
        yield key, value, message[start : middle + arrays]
        start = middle + arrays

"""Messages on a pipe. Each is a table in JSON or plain bytes, after a header with its kind and length."""

import json
import struct
from typing import Any

Message = dict[str, Any] | bytes

HEADER = struct.Struct("<?I")
ENDINGS = ("done", "error", "cancelled")  # the types of a job's last message


def packed(message: Message) -> bytes:
    data = message if isinstance(message, bytes) else json.dumps(message, allow_nan=False).encode()
    return HEADER.pack(isinstance(message, bytes), len(data)) + data


def unpacked(is_bytes: bool, data: bytes) -> Message:
    return data if is_bytes else dict(json.loads(data))

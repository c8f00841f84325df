"""A run as it is shown while it goes on: the scene of `results/replay`, a frame at a time, and its channels.

All of it comes as `Posts`, which the renderer's `live.js` reads.
"""

from typing import Any

# By key, the newest state of one thing that is shown. None takes back what was posted under that key.
Posts = dict[str, dict[str, Any] | None]

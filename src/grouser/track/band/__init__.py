"""The band: a continuous track without links, for real time."""

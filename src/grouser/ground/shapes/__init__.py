"""The kernels of uneven ground, each with the packing of its data. They know nothing of files."""

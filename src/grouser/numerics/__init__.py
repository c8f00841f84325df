"""Vectors, curves, the memory layout of kernels' data, and kernel compilation with its cache."""

"""Measuring a leak. All tables are NumPy arrays, which `tracemalloc` sees; kernels allocate nothing."""

import gc
import sys
import tracemalloc


def growth_over_a_thousand(action):
    """Bytes that stay allocated after 1,000 calls, beyond those after the first few."""
    sizes = []
    tracemalloc.start()
    try:
        for calls in (20, 1000):
            for _ in range(calls):
                action()
            gc.collect()
            # The interpreter's cache of attribute names takes thousands of calls to fill.
            getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    return sizes[1] - sizes[0]

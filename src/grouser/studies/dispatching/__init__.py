"""Running cases on Dask workers, which every study does in this one way."""

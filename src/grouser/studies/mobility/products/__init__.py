"""The folder of a mobility map: its rasters, their colours, its report, and comparisons."""

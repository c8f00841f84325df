"""The commands that run many cases on workers."""

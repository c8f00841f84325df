"""The joint tree and its force elements."""

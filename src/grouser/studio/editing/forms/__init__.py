"""A document as a tree of fields, made from the specs that validate it."""

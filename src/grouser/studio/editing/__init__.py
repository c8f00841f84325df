"""Open documents: their drafts, edits, checks, forms and drawings."""

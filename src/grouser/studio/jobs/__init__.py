"""Long work in processes of its own, so that a crash or a compile never freezes the page."""

"""The files of the folder, as the rail lists and handles them."""

"""What turns the sprockets."""

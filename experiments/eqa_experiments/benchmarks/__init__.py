"""What `eqa bench` measures."""

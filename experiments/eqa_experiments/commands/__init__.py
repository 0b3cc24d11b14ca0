"""One function a command. Its signature and docstring are its options and help."""

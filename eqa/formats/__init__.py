"""Other tools' files, each to or from a House."""

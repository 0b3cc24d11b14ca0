"""The published benchmarks of the systems that the project builds on: their files, and how they are scored."""

"""One packed scene, drawn by either of two renderers."""

"""Datasets: building them from houses, and reading them."""

"""Moving, measuring distance, and the expert."""

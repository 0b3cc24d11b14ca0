"""Seeded generation of floor plans and their furniture."""

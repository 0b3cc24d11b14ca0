"""The networks of the planner-controller agent, and how they learn."""

from pathlib import Path

SHIPPED = Path(__file__).with_name("shipped")
"""Holds a run folder for each agent that comes with the package."""

"""The networks of the planner-controller agent, and how they learn."""

"""Running the stages of training in a run folder."""

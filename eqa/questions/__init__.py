"""Questions as programs that run on a house's facts."""

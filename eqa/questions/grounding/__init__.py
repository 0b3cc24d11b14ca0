"""Learning to parse and to perceive together: LSP (Krishnamurthy and Kollar 2013)."""

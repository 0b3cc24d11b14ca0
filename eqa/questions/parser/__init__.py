"""A semantic parser that is learned from answers alone: DCS (Liang, Jordan and Klein 2011). It knows no domain."""

"""Files and frames into a tally."""

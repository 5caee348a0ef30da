"""Each part of the audit document, computed from the tally."""

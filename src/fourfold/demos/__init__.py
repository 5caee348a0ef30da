"""Data to try Fourfold on, offline."""

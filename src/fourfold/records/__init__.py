"""Frozen, typed results: what the views read and the stored documents hold."""

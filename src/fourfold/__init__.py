"""Audit models that make decisions about people."""

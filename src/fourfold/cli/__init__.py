"""Flags, progress and exit statuses: the only code that prints or exits."""

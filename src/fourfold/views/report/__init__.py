"""The report: one HTML file, or the same body in a notebook."""

"""Terminal, Markdown, HTML and charts, all from the same records."""

"""What each part of a result says, as blocks that any view can draw."""

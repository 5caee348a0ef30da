"""The audit workflow: asks for what it needs and returns a frozen result."""

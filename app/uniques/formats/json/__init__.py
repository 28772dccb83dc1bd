"""JSON objects: one a line, or all in one array."""

"""JSON objects: one a line, one after another, or all in one array."""

"""Real cluster components on loopback. Each is a context manager that starts it in a folder, and stops it."""

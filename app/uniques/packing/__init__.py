"""Compression and archives, known by their content."""

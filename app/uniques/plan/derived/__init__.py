"""Columns that a run adds to its records. Each kind is one file here, and one row in `registry`."""

"""The figures that the report shows."""

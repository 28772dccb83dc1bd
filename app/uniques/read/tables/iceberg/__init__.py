"""Iceberg tables, by versions 1 to 3 of its table specification."""

"""Rows of cells with a separator between them: CSV, TSV and the fixed layouts."""

"""Counts each record once, however many files hold it. docs/store-format.md gives the rules in full."""

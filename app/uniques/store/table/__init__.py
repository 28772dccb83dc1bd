"""The store's files: its manifest, its tables, and how a change is committed."""

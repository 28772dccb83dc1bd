"""Delta tables, by the PROTOCOL.md of Delta Lake."""

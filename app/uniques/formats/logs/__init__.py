"""Web servers' logs."""

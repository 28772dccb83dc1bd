"""What one version of a store can answer."""

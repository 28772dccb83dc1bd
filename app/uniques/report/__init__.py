"""One page of charts from a store."""

"""Each job picks its fields, and applies a transform."""

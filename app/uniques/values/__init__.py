"""What a cell means: text, numbers, times and periods, on Arrow arrays."""

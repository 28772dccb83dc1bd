"""What a run will read and compute, and on which engine. A plan is a value, and making one starts nothing."""

"""Where an answer goes. Each kind of destination is one file here, and one row in `registry`."""

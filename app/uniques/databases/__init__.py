"""Tables of SQL databases, as inputs and outputs. Each kind of database is one file here, and one row in `registry`."""

"""The user's SQL: which columns it reads, as what, and how Spark must be given it."""

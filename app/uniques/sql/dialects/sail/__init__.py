"""Every rewrite that only Sail needs to give Spark's values, and the list of the SQL for which it does."""

"""Delta and Iceberg tables. `opening` lists a table's current files, and `source` reads them in tasks."""

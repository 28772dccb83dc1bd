"""From a source, files or a DataFrame, to a frame of the kept records and the ledger of all the others."""

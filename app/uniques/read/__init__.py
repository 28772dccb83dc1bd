"""From files, by way of splits and blocks, to a DataFrame of kept records and the accounts of all the others."""

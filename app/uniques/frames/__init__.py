"""The general jobs as transforms on a DataFrame that the caller already has, by the same rules as for files."""

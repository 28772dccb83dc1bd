"""The report as one HTML file: its markup, its style, its script in parts, and its words in each language."""

"""XML whose records are `<row>` elements."""

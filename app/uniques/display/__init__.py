"""How a result shows itself in a notebook."""

"""How files get into a store and out again, with no record counted twice."""

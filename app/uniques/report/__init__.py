"""What people look at: a store's page of charts, and a result in a notebook."""

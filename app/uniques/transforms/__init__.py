"""DataFrame in, DataFrame out, and their RDD forms. No paths and no actions."""

"""Classic Spark, in a JVM."""

"""What is particular to each engine: classic Spark, Spark Connect and Sail."""

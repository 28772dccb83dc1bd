"""Sail, a Rust engine behind Spark Connect, for one machine with no JVM."""

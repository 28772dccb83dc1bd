"""From a job's answer to published files or a stream of text."""

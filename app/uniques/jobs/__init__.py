"""Each job has its options, its help and its read, transform and answer in one place.

`--help` imports these modules, and must be quick. So a job imports what needs Spark or Arrow inside its function.
"""

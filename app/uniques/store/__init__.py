"""Each day's distinct ids, kept so that logs are read once. `docs/store-format.md` describes the files."""

"""Files as a source: lists them, deals them out to tasks, and gets their bytes there."""

"""Bytes in; Arrow columns and a reason for each record out. No Spark and no paths."""

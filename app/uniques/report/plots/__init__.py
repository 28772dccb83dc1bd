"""The kinds of chart that `Result.plot` draws."""

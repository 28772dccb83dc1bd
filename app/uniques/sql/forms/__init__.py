"""The SQL that a step is written as, where the plain call would fail on some value or differ between engines.

A form is found by the step's name and the types of its arguments, and has `#0`, `#1` and so on in their places.
Every function in a form exists in Spark 3.5.
"""

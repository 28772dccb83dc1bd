"""What every engine is given in place of a step, where Spark's own call would break one of our rules.

A form is SQL with `#0`, `#1` and so on in the places of the step's arguments. Its key is the step's name, with or
without the types of the arguments. Every function in a form exists in Spark 3.5.
"""

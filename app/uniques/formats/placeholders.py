"""What marks a cell's loss in the text made of a workbook. Unicode keeps these codes for a program's own use."""

# Stands for a formula that has no saved result.
NO_RESULT = "\ufdd0"
# Follows a number of more than 15 digits, of which a spreadsheet keeps only so many.
LONG_NUMBER = "\ufdd1"

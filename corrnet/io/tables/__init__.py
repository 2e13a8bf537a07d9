"""The one reader of tables: text, workbooks, Parquet and MATLAB.

`kinds.grids` gives a file's cells as text, `headers.read_table` finds the header among them, and
`values.numbers` converts a column.
"""

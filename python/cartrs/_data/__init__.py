"""The caller's tables, targets and weights, as the engine takes them.

A module for each library reads a column as *cells*: numbers, times, or labels with a
code for each row. `_learning` decides what a training column holds, and `_encoding`
turns cells into floats. Python code sees distinct labels only, never every row.
"""

"""A fitted tree as text, pictures, rules, SQL or ONNX. `cartrs` has the public names.

Exports read a `Model`. Only `_subject` knows that it may be a scikit-learn tree's.
"""

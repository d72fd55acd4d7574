"""A fitted tree as text, pictures, rules, SQL or ONNX. `cartrs` has the public names.

Exports read a `Model`. Only `_subject` knows that it may be a scikit-learn tree's.
`_branches` says which values go which way at a split. `_wording` puts that, and each
node's outcome, into words for `_reports`, `_diagrams`, `_html` and `_surface`.
`_portable` describes columns once, for `_sql` and `_onnx`.
"""

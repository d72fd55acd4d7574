"""A fitted tree as text, pictures, rules, SQL or ONNX. `cartrs` has the public names.

Exports read a `FittedTree`. Only `_subject` knows that it may be a scikit-learn tree's.
`_branches` says which values go which way at a split. `_wording` puts that, and each
node's outcome, into words for `_reports`, `_diagrams`, `_html` and `_surface`.
`_portable` describes columns once, for `_sql` and `_onnx`. Those two and `_surface`
also take a `FittedForest`, and `_averaging` says how it combines its trees.
"""

from typing import TYPE_CHECKING

from cartrs._lazy import lazy_getattr

# What the public classes' methods call. Each is imported on first use, so that a
# process which only loads a model and predicts does not wait for them.
if TYPE_CHECKING:
    from cartrs.export._html import notebook_html as notebook_html
    from cartrs.export._reports._alternatives import competitors as competitors
    from cartrs.export._reports._alternatives import stability as stability
    from cartrs.export._reports._evaluation import Evaluation as Evaluation
    from cartrs.export._reports._evaluation import evaluate as evaluate
    from cartrs.export._reports._explain import Explanations as Explanations
    from cartrs.export._reports._explain import explain as explain
    from cartrs.export._reports._summary import Summary as Summary
    from cartrs.export._reports._summary import forest_summary as forest_summary
    from cartrs.export._reports._summary import summary as summary
    from cartrs.export._wording._names import data_names as data_names
else:
    __getattr__ = lazy_getattr(
        __name__,
        {
            "Evaluation": "cartrs.export._reports._evaluation",
            "Explanations": "cartrs.export._reports._explain",
            "Summary": "cartrs.export._reports._summary",
            "competitors": "cartrs.export._reports._alternatives",
            "evaluate": "cartrs.export._reports._evaluation",
            "data_names": "cartrs.export._wording._names",
            "explain": "cartrs.export._reports._explain",
            "forest_summary": "cartrs.export._reports._summary",
            "notebook_html": "cartrs.export._html",
            "stability": "cartrs.export._reports._alternatives",
            "summary": "cartrs.export._reports._summary",
        },
    )

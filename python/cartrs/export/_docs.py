"""Docstring text that the views share. All but the first entry are for diagrams."""

import re
from collections.abc import Callable
from inspect import cleandoc
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

_PARAMETERS = {
    "names": """\
feature_names : array-like of shape (n_features,), default=None
    What to call the columns. By default, the names seen in `fit`, or else
    ``feature_0``, ``feature_1`` and so on.
class_names : array-like of shape (n_classes,), default=None
    What to call the classes, in the order of ``classes_``. By default, their
    labels. It is ignored for regression, and if there are several outputs.""",
    "depth": """\
max_depth : int, default=None
    The depth of the last nodes to draw; the root's is 0. A deeper branch is
    reduced to ``(...)``. None draws the whole tree.""",
    "classes": """\
class_names : array-like of shape (n_classes,) or bool, default=None
    What to call the classes, in the order of ``classes_``. By default, boxes
    name their class unless the labels are numbers. True writes ``y[0]``,
    ``y[1]`` and so on; False leaves the class out. A tree with several outputs
    names no class.
label : {"all", "root", "none"}, default="all"
    Which boxes put captions such as ``samples =`` before their figures.
filled : bool, default=False
    Whether to colour boxes: by class, deeper when purer, or for regression
    deeper when the value is higher. With several outputs, deeper when purer.""",
    "figures": """\
impurity : bool, default=True
    Whether boxes give their impurity.
node_ids : bool, default=False
    Whether boxes give their node number.
proportion : bool, default=False
    Whether to give rows as a percentage and class weights as fractions.""",
    "precision": """\
precision : int, default=None
    Most digits after the point. By default 3, and more wherever 3 would hide a
    threshold or a value.""",
    "target_class": """\
target_class : label, default=None
    A class whose rate each box also gives. With `filled`, boxes take its colour,
    deepest at the highest rate.""",
}


def with_shared_docs(view: _Function) -> _Function:
    """Fill in each line such as ``{names}`` in a function's docstring."""
    docstring = cleandoc(view.__doc__ or "")
    view.__doc__ = re.sub(r"(?m)^{(\w+)}$", lambda key: _PARAMETERS[key[1]], docstring)
    return view

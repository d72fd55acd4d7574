"""A tree as a web page, on its own or in a notebook.

Python chooses every word, digit and colour. The scripts lay them out.
"""

import html
from collections.abc import Collection
from typing import Any

from cartrs.export._arguments import check_count, require
from cartrs.export._docs import with_shared_docs
from cartrs.export._html._content import Options, describe
from cartrs.export._html._new_rows import NewRows
from cartrs.export._html._page import render
from cartrs.export._outline import busiest_part, outline
from cartrs.export._subject import Subject, as_subject
from cartrs.export._wording._names import one_line, target_name

# A notebook stores each display, so one has a budget, in splits and in characters.
_NOTEBOOK_SPLITS, _NOTEBOOK_SIZE, _NOTEBOOK_LEVEL_ROOM = 255, 200_000, 200
_FRAME_STYLE = (
    "box-sizing: border-box; width: 100%; height: {}px; resize: vertical; "
    "border: 1px solid #8885; border-radius: 8px"
)


@with_shared_docs
def export_html(
    model: object,
    *,
    title: str | None = None,
    feature_names: Collection[object] | None = None,
    class_names: Collection[object] | None = None,
    max_depth: int | None = None,
    target_class: object = None,
    X: Any = None,
    y: Any = None,
    exposure: Any = None,
) -> str:
    """Write a tree as an interactive web page that needs no other file or network.

    Parameters
    ----------
    model : estimator or Model
        A fitted tree, from cartrs or from scikit-learn.
    title : str, default=None
        The page's heading. By default, the kind of tree and its target's name.
    {names}
    max_depth : int, default=None
        The depth of the last splits to include; the root's is 0. By default the page
        holds the whole tree, folded to what fits the window.
    target_class : label, default=None
        The class whose rate cards show and are coloured by. By default, the second of
        two. With more, cards show the predicted class.
    X : array, sparse matrix or data frame, default=None
        New rows, whose figures from `evaluate` go beside the training ones. They need
        a cartrs tree with one output. The page holds only their totals for each node.
    y : array-like of shape (n_samples,), default=None
        Their targets, which add rates or values, and a gains chart.
    exposure : array-like of shape (n_samples,), default=None
        Their exposure, if ``y`` is a count over it.

    Returns
    -------
    str
        The page. It is all ASCII, so it can be saved in any default encoding.

    Examples
    --------
    >>> from cartrs import DecisionTreeClassifier, export_html
    >>> tree = DecisionTreeClassifier().fit([[1], [2]], ["no", "yes"])
    >>> export_html(tree, feature_names=["visits"]).splitlines()[0]
    '<!doctype html>'
    """
    subject = as_subject(model)
    require(title is None or isinstance(title, str), "title", title, "text, or None")
    check_count("max_depth", max_depth)
    if X is None and y is not None:
        raise ValueError("y is the target of new rows, so it needs X too.")
    if X is None and exposure is not None:
        raise ValueError("exposure is that of new rows, so it needs X too.")
    new_rows = None if X is None else NewRows(subject, X, y, exposure, target_class)
    options = Options(feature_names, class_names, target_class, new_rows=new_rows)
    content = describe(subject, outline(subject.nodes, max_depth), options)
    return render(content, one_line(title or _kind(subject)))


def notebook_html(model: object) -> str:
    """Write the page for a notebook's cell, cut down to the splits with most rows.

    It sits in a sandboxed frame, so it shares no style, name or key with the notebook.
    """
    subject = as_subject(model)
    n_splits = int((subject.nodes.children_left >= 0).sum())
    n_shown = min(n_splits, _NOTEBOOK_SPLITS)
    while True:
        visits = busiest_part(subject.nodes, n_shown)
        content = describe(subject, visits, Options(level_room=_NOTEBOOK_LEVEL_ROOM))
        page = html.escape(render(content, _kind(subject)))
        if len(page) <= _NOTEBOOK_SIZE or n_shown <= 1:
            break
        n_shown //= 2

    style = _FRAME_STYLE.format(min(300 + 60 * n_shown, 640))
    frame = (
        f'<iframe title="{html.escape(_kind(subject))}" style="{style}" '
        'sandbox="allow-scripts allow-downloads" '
        f'srcdoc="{page}"></iframe>'
    )
    caption = (
        f"<p>Showing the {n_shown:,} of {n_splits:,} splits that have most rows. "
        "<code>cartrs.export_html</code> gives the whole tree.</p>"
    )
    display = f"<div>{frame}{caption if n_shown < n_splits else ''}</div>"
    return display.encode("ascii", "xmlcharrefreplace").decode()


def _kind(model: Subject) -> str:
    kind, name = f"{model.task.name.capitalize()} tree", target_name(model)
    return f"{kind} for {name}" if name else kind

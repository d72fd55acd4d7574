"""A tree in Graphviz's DOT language."""

import html
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from cartrs.export._arguments import check_count, check_flags, require
from cartrs.export._diagrams._colors import node_fills
from cartrs.export._diagrams._labels import LabelOptions, Notation, node_labels
from cartrs.export._docs import with_shared_docs
from cartrs.export._outline import Visit, outline
from cartrs.export._subject import as_subject
from cartrs.export._wording._names import column_names


@runtime_checkable
class Writable(Protocol):
    """Anything that takes text, such as an open file."""

    def write(self, text: str, /) -> object: ...


@with_shared_docs
def export_graphviz(
    decision_tree: object,
    out_file: str | os.PathLike[str] | Writable | None = None,
    *,
    max_depth: int | None = None,
    feature_names: Collection[str] | None = None,
    class_names: Collection[object] | bool | None = None,
    label: str = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int | None = None,
    fontname: str = "helvetica",
    fill_colors: Collection[Any] | None = None,
    target_class: object = None,
) -> str | None:
    r"""Write a tree in DOT, for Graphviz to draw: ``dot -Tsvg tree.dot -o tree.svg``.

    Parameters
    ----------
    decision_tree : estimator or Model
        A fitted tree, from cartrs or from scikit-learn.
    out_file : str, path or text file, default=None
        Where to write. A named file is written in UTF-8. None returns the source.
    {depth}
    feature_names : array-like of str of shape (n_features,), default=None
        What to call the columns. By default, the names seen in `fit`, or else
        ``x[0]``, ``x[1]`` and so on.
    {classes}
    leaves_parallel : bool, default=False
        Whether to line up all the leaves on the last row.
    {figures}
    rotate : bool, default=False
        Whether the tree grows to the right instead of downwards.
    rounded : bool, default=False
        Whether boxes have round corners.
    special_characters : bool, default=False
        Whether to use subscripts and the sign for "at most", which PostScript
        output lacks. Names appear as typed either way.
    {precision}
    fontname : str, default="helvetica"
        The typeface.
    fill_colors : array-like of matplotlib colours, default=None
        With `filled`, a colour for each class, or a single one for regression.
        Needs matplotlib.
    {target_class}

    Returns
    -------
    str or None
        The DOT source if `out_file` is None.

    Examples
    --------
    >>> from cartrs import DecisionTreeRegressor, export_graphviz
    >>> tree = DecisionTreeRegressor().fit([[0], [1]], [5, 5])
    >>> print(export_graphviz(tree, impurity=False))
    digraph Tree {
    node [shape=box, fontname="helvetica"] ;
    edge [fontname="helvetica"] ;
    0 [label="samples = 2\nvalue = 5.0"] ;
    }
    """
    model = as_subject(decision_tree)
    is_destination = isinstance(out_file, str | os.PathLike | Writable | None)
    require(is_destination, "out_file", out_file, "a path, a text file or None")
    require(isinstance(fontname, str), "fontname", fontname, "a string")
    check_count("max_depth", max_depth)
    check_flags(
        filled=filled,
        leaves_parallel=leaves_parallel,
        rotate=rotate,
        rounded=rounded,
        special_characters=special_characters,
    )
    options = LabelOptions(
        class_names, label, impurity, node_ids, proportion, precision, target_class
    )
    columns = column_names(model, feature_names)
    for name in () if feature_names is None else feature_names:
        require(isinstance(name, str), "each of feature_names", name, "a string")

    visits = outline(model.nodes, max_depth)
    notation, enclosed = (_HTML, "<{}>") if special_characters else (_QUOTED, '"{}"')
    labels, footnotes = node_labels(model, visits, columns, options, notation)
    fills = {}
    if filled:
        target = options.target(model)
        fills = node_fills(model, visits, fill_colors, target, "export_graphviz")

    statements = list(_defaults(filled, rounded, leaves_parallel, rotate, fontname))
    for visit in visits:
        text = '"(...)"' if visit.is_beyond else enclosed.format(labels[visit.node])
        fill = f', fillcolor="{fills.get(visit.node, "#C0C0C0")}"' if filled else ""
        statements.append(f"{visit.node} [label={text}{fill}]")
        if visit.depth > 0:
            statements.append(_edge(visit, rotate))
    if leaves_parallel:
        statements.extend(_ranks(visits))
    if footnotes:
        text = "".join(rf"{_escape_quoted(line)}\l" for line in footnotes)
        font = f'fontname="{_escape_quoted(fontname)}"'
        statements.append(rf'graph [label="\n{text}", labelloc=b, labeljust=l, {font}]')
    source = "digraph Tree {\n" + " ;\n".join(statements) + " ;\n}"

    if out_file is None:
        return source
    if isinstance(out_file, Writable):
        out_file.write(source)
    else:
        Path(out_file).write_text(source, encoding="utf-8")
    return None


def _defaults(
    filled: bool, rounded: bool, leaves_parallel: bool, rotate: bool, fontname: str
) -> Iterator[str]:
    font = f'fontname="{_escape_quoted(fontname)}"'
    styles = ["filled"] * bool(filled) + ["rounded"] * bool(rounded)
    style = f'style="{", ".join(styles)}", color="black", ' if styles else ""
    yield f"node [shape=box, {style}{font}]"
    if leaves_parallel:
        yield "graph [ranksep=equally, splines=polyline]"
    yield f"edge [{font}]"
    if rotate:
        yield "rankdir=LR"


def _edge(visit: Visit, rotate: bool) -> str:
    edge = f"{visit.parent} -> {visit.node}"
    if visit.depth > 1 or visit.is_beyond:
        return edge
    angle = -45 if visit.is_left == rotate else 45
    answer = visit.is_left
    return f'{edge} [labeldistance=2.5, labelangle={angle}, headlabel="{answer}"]'


def _ranks(visits: list[Visit]) -> Iterator[str]:
    """Put the splits of each depth on a row of their own, and all else on the last."""
    rows = defaultdict(list)
    for visit in visits:
        row = str(visit.depth) if visit.shows_split else "leaves"
        rows[row].append(str(visit.node))
    for row in sorted(rows):
        yield f"{{rank=same ; {'; '.join(rows[row])}}}"


def _escape_quoted(text: str) -> str:
    # Graphviz decodes entities even between quotes; a lone ampersand is safe.
    text = re.sub(r"&(?=#?\w*;)", "&amp;", text)
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")


def _escape_html(text: str) -> str:
    # Graphviz expands \N and its like even in HTML.
    return html.escape(text, quote=False).replace("\\", r"\\").replace("\n", "<br/>")


_QUOTED = Notation(_escape_quoted, newline=r"\n")
_HTML = Notation(
    _escape_html,
    newline="<br/>",
    at_most="&le;",
    number_sign="&#35;",
    subscript="<SUB>{}</SUB>",
)

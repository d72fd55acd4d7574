"""On six real engines, the SQL gives what the model gives."""

import unicodedata
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings

import shipped_cases as cases
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, export_sql
from respelling import TWIN_WARNINGS, levels_and_values
from shipped import assert_sql_agrees, memorize
from sql_engines import STARTERS

LENIENT = ("sqlite", "mysql", "clickhouse", "spark")


@pytest.fixture(scope="module", params=STARTERS)
def engine(request):
    with STARTERS[request.param]() as started:
        yield started


@pytest.mark.parametrize("kind", cases.KINDS)
def test_each_kind_of_column(engine, kind):
    for tree, rows in cases.column_cases(kind):
        if refusal := cases.REFUSED.get((engine.dialect, kind)):
            with pytest.raises(ValueError, match=refusal):
                export_sql(tree, engine.dialect)
        else:
            assert_sql_agrees(engine, tree, rows)


@pytest.mark.parametrize("name", cases.TREES)
def test_each_kind_of_tree(engine, name):
    tree, rows = cases.mixed_case(name)
    assert_sql_agrees(engine, tree, rows)
    leaves = engine.select(export_sql(tree, engine.dialect, result="leaf"))
    assert leaves == tree.apply(rows).tolist()


@pytest.mark.parametrize(
    "options", [{}, {"missing": "surrogate"}], ids=["learnt", "surrogate"]
)
@pytest.mark.parametrize("spell", [str, int])
def test_unlisted_levels_go_their_own_way_and_not_with_the_missing(
    engine, options, spell
):
    random = np.random.default_rng(0)
    # Three common levels, many rare ones, and gaps. Each of those has its own effect.
    groups = random.integers(5, size=(2, 600))
    groups[1, :400] = groups[0, :400]
    labels = np.where(groups == 3, random.integers(10, 200, groups.shape), groups)
    X = pa.table(
        {
            name: [None if label == 4 else spell(label) for label in column.tolist()]
            for name, column in zip("ab", labels, strict=True)
        }
    )
    y = np.array([0, 5, 9, 8, 1])[groups].T @ [1, 0.3]
    tree = DecisionTreeRegressor(
        min_level_count=20, categorical_features=["a", "b"], **options
    )
    model = tree.fit(X, y).model_
    questions = [q for n in range(tree.tree_.node_count) for q in model.questions(n)]
    assert {q.others_go_left for q in questions} >= {True, False}
    values = [None, *map(spell, [0, 1, 2, 10, 999]), *[" "] * (spell is str)]
    pairs = [{"a": a, "b": b} for a in values for b in values]
    assert_sql_agrees(engine, tree, pa.Table.from_pylist(pairs))


def test_probabilities_of_several_outputs(engine):
    tree, rows = cases.mixed_case("pooled levels", n_outputs=2)
    engine.load(rows)
    for output, classes in enumerate(tree.classes_):
        labels = engine.select(export_sql(tree, engine.dialect, output=output))
        assert labels == tree.predict(rows)[:, output].tolist()
        options = {"result": "probability", "label": classes[-1], "output": output}
        shares = engine.select(export_sql(tree, engine.dialect, **options))
        assert shares == tree.predict_proba(rows)[output][:, -1].tolist()


def test_several_regression_outputs(engine):
    tree, rows = cases.mixed_case("regression", n_outputs=2)
    values = engine.evaluate(export_sql(tree, engine.dialect, output=1), rows)
    assert values == tree.predict(rows)[:, 1].tolist()


@pytest.mark.parametrize("labels", [[False, True], [-(2**63), 2**63 - 1], [-1.0, 1e30]])
def test_labels_keep_their_values(engine, labels):
    X = pa.table({"true": [0, 1]})
    assert_sql_agrees(engine, DecisionTreeClassifier().fit(X, labels), X)


@settings(max_examples=20)
@given(cases.any_floats)
def test_floats_on_and_beside_thresholds(engine, values):
    values = [value if engine.can_hold(value) else 0.0 for value in values]
    tree = memorize(pa.table({"x": values}))
    rows = pa.table({"x": cases.with_thresholds(tree, values)})
    assert_sql_agrees(engine, tree, rows)


def test_predictions_of_any_size_are_exact(engine):
    random = np.random.default_rng(0)
    y = random.normal(size=300) * 10.0 ** np.linspace(-320, 150, 300)
    X = pa.table({"x": y})
    assert_sql_agrees(engine, DecisionTreeRegressor().fit(X, y), X)


@settings(max_examples=20)
@given(cases.awkward_text("\0"), cases.awkward_levels("\0"))
def test_awkward_names_levels_and_labels(engine, name, levels):
    if engine.dialect == "mysql":  # No table there could have the other names.
        name = "".join(c for c in f"<{name}>" if c <= "\uffff")
    if engine.dialect == "spark":
        name = name.replace("${", "$ {")
    X = pa.table({name: levels})
    tree = DecisionTreeClassifier(min_level_count=1).fit(X, levels)
    assert_sql_agrees(engine, tree, pa.table({name: [*levels, None, "unseen"]}))


def test_nul_in_a_level_or_label(engine):
    levels = np.array(["a", "a\0", "a\0b", "\0"], object)
    X = pa.table({"x": levels})
    tree = DecisionTreeClassifier().fit(X, levels)
    if engine.dialect == "postgres":
        with pytest.raises(ValueError, match="NUL"):
            export_sql(tree, "postgres")
    else:
        assert_sql_agrees(engine, tree, X)


def test_padding_is_ignored_unless_it_tells_levels_apart(engine):
    with pytest.warns(UserWarning, match="differ only"):
        tree = memorize(pa.table({"x": ["a", "a ", " b", "c"]}))
    assert_sql_agrees(engine, tree, pa.table({"x": ["a", "a ", "b", "b ", "  c"]}))


def test_text_that_an_engine_might_substitute_or_unescape(engine):
    texts = [
        "${v}",
        "${env:HOME}",
        "$${v}",
        "$(v)",
        "&v",
        "{v:String}",
        ":v",
        "%s",
        "?",
    ]
    texts += [r"\u0041", r"\x41", r"\n", r"\%", r"\_", "\\\n.", "''", '""', "``", "--"]
    levels = [f"<{text}>" for text in texts]
    # A name is refused if it cannot be escaped.
    names = levels[3:] if engine.dialect == "spark" else levels
    flags = dict(zip(names, np.eye(len(levels), dtype=int), strict=False))
    for X in (pa.table({"x": levels}), pa.table(flags).slice(0, len(names))):
        tree = DecisionTreeClassifier(min_level_count=1).fit(X, levels[: len(X)])
        assert engine.evaluate(export_sql(tree, engine.dialect), X) == levels[: len(X)]


@pytest.mark.filterwarnings(TWIN_WARNINGS)
@settings(max_examples=25)
@given(levels_and_values())
def test_respelled_levels(engine, drawn):
    levels, values = drawn
    tree = memorize(pa.table({"x": [None, *levels]}))
    assert_sql_agrees(engine, tree, pa.table({"x": values}))


def test_case_spaces_and_unicode_form(engine):
    tree = memorize(pa.table({"x": ["Oslo", "São Paulo", "Gießen", "izmir", None]}))
    values = ["OSLO", " oslo\r\n", "SA\u0303O \xa0PAULO", "GIESSEN", "İzmir", "\x1f"]
    sql = export_sql(tree, engine.dialect)
    assert engine.evaluate(sql, pa.table({"x": values})) == [0, 0, 1, 2, 4, 4]


def test_every_kind_of_white_space_and_nothing_else(engine):
    characters = [chr(code) for code in [*range(1, 0x100), *range(0x1FF0, 0x2070)]]
    characters += ["\u1680", "\u180e", "\u3000", "\ufeff"]
    tree = memorize(pa.table({"x": ["a b", "c", None]}))
    values = [text for c in characters for text in (f"a{c}{c}b", f"{c}c{c}")]
    assert_sql_agrees(engine, tree, pa.table({"x": values}))


def test_hundreds_of_letters_that_decompose(engine):
    syllables = [chr(0xAC00 + 37 * step) for step in range(300)]
    tree = memorize(pa.table({"x": [None, *syllables]}))
    values = syllables + [unicodedata.normalize("NFD", text) for text in syllables]
    assert_sql_agrees(engine, tree, pa.table({"x": values}))


# Ways to store the text `x`. Most of them compare it loosely.
TEXT_TYPES = {
    "sqlite": ["x COLLATE nocase", "x COLLATE rtrim", "CAST(x AS BLOB)"],
    "duckdb": ["x COLLATE nocase.noaccent", "ENCODE(x)", "x::ENUM('a', 'A', 'é', 'e')"],
    "postgres": ["x COLLATE loose", "x::CHAR(3)", "CONVERT_TO(x, 'UTF8')"],
    "mysql": [
        "x COLLATE utf8mb4_0900_ai_ci",
        "x COLLATE utf8mb4_bin",
        "CAST(x AS BINARY)",
        "CONVERT(x USING latin1)",
        "CONVERT(x USING utf16)",
    ],
    "clickhouse": [
        "toLowCardinality(x)",
        "toFixedString(x, 3)",
        "CAST(assumeNotNull(x) AS Enum('a', 'A', 'é', 'e'))",
    ],
    "spark": ["x COLLATE UNICODE_CI_AI", "CAST(x AS BINARY)"],
}


def select_as(engine, tree, stored):
    source = f"(SELECT {stored} AS x, row_in_table FROM t) AS u"
    return engine.select(export_sql(tree, engine.dialect), source)


@pytest.mark.filterwarnings(TWIN_WARNINGS)
def test_no_collation_or_type_merges_levels(engine):
    if engine.dialect == "postgres":
        options = "provider = icu, locale = 'und-u-ks-level1', deterministic = false"
        engine.connection.execute(f"CREATE COLLATION loose ({options})")
    X = pa.table({"x": ["a", "A", "é", "e"]})
    tree = memorize(X)
    engine.load(X)
    for stored in TEXT_TYPES[engine.dialect]:
        assert select_as(engine, tree, stored) == [0, 1, 2, 3], stored


DECIMALS = pa.array(
    map(Decimal, ["1.00", "2.50", "7.00", "3.00"]), pa.decimal128(12, 2)
)
MIDNIGHTS = [datetime(2020, 1, 1), datetime(2020, 1, 2), datetime(2020, 1, 2, 3)]


@pytest.mark.parametrize(
    ("levels", "stored", "expected"),
    [
        (["1", "2"], [1.0, 2.0, 3.0], [0, 1, 2]),
        (["1", "2.5", "007"], DECIMALS, [0, 1, 2, 3]),
        (["007", "1", "many"], [7, 1, 2], [0, 1, 3]),
        (["10000000", "0.10", "1e-7"], [1e7, 0.1, 1e-7], [0, 1, 2]),
        (["0.1", "0.7"], pa.array([0.1, 0.7, 0.5], pa.float32()), [0, 1, 2]),
        ([0.1, 0.7], pa.array([0.1, 0.7, 0.5], pa.float32()), [0, 1, 2]),
        (np.float32([0.1, 0.7]).tolist(), [0.1, 0.7, 0.5], [0, 1, 2]),
        ([1, 2], ["1", "2.0", "03"], [0, 1, 2]),
        ([2**60, 2**60 + 1], [2**60, 2**60 + 1, 2**60 + 2], [0, 1, 2]),
        ([2.0**60, 2.0**61], [2**60 + 1, 2**61 - 1, 2**62], [0, 1, 2]),
        ([1, 2**60], [1.0, 3.0], [0, 2]),
        (["False", "True"], [False, True], [0, 1]),
        (["False", "True"], [0, 1], [0, 1]),
        (["0", "1"], [False, True], [0, 1]),
        (["2020-01-01", "2020-01-02"], [date(2020, 1, 1), date(2020, 1, 2)], [0, 1]),
        (["2020-01-01", "2020-01-02"], MIDNIGHTS, [0, 1, 2]),
    ],
)
def test_levels_stored_as_another_type(engine, levels, stored, expected):
    tree = memorize(pa.table({"x": [*levels, None]}), categorical_features=["x"])
    rows = pa.table({"x": stored})
    if engine.dialect == "sqlite" and stored is MIDNIGHTS:  # It stores them as text.
        rows, expected = pa.table({"x": list(map(str, stored))}), [2, 2, 2]
    assert tree.predict(rows).tolist() == expected
    assert engine.evaluate(export_sql(tree, engine.dialect), rows) == expected


@pytest.mark.parametrize("spell", [str, int])
@pytest.mark.parametrize("sign", [1, -1])
def test_long_integer_levels_stored_as_floats_are_an_error(engine, spell, sign):
    levels = [spell(sign * (2**60 + step)) for step in range(2)]
    tree = memorize(pa.table({"x": levels}), categorical_features=["x"])
    rows = pa.table({"x": [sign * 2.0**60]})
    with pytest.raises(ValueError, match="more digits than a float"):
        tree.predict(rows)
    with pytest.raises(engine.Error, match=r"is a rounded level|x is not a number"):
        engine.evaluate(export_sql(tree, engine.dialect), rows)


def test_long_integer_levels_are_found_by_their_digits(engine):
    tree = memorize(pa.table({"x": [2, 3, 2**60]}), categorical_features=["x"])
    rows = pa.table({"x": ["2", " 2 ", "3.0", str(2**60)]})
    assert tree.predict(rows).tolist() == [0, 0, 1, 2]
    assert engine.evaluate(export_sql(tree, engine.dialect), rows) == [0, 0, 1, 2]


# Ways to store the number `x`, which is 3 or 7.
NUMBER_TYPES = {
    "sqlite": ["CAST(x AS TEXT)", "CAST(x AS REAL)"],
    "duckdb": ["x::UTINYINT", "x::HUGEINT", "x::TEXT::ENUM('7', '3')"],
    "postgres": ["x::SMALLINT", "x::NUMERIC(30, 20)", "x::REAL"],
    "mysql": ["CAST(x AS UNSIGNED)", "CAST(x AS DECIMAL(40, 30))", "CAST(x AS FLOAT)"],
    "clickhouse": [
        "toUInt8(x)",
        "toDecimal128(x, 30)",
        "CAST(assumeNotNull(toString(x)) AS Enum('7', '3'))",
    ],
    "spark": ["CAST(x AS TINYINT)", "CAST(x AS DECIMAL(30, 20))", "CAST(x AS FLOAT)"],
}


@pytest.mark.parametrize("fitted", [[3, 7], ["3", "7", "many"]])
def test_each_type_of_number(engine, fitted):
    tree = memorize(pa.table({"x": fitted}))
    engine.load(pa.table({"x": [3, 7]}))
    for stored in NUMBER_TYPES[engine.dialect]:
        assert select_as(engine, tree, stored) == [0, 1], stored


@pytest.mark.parametrize(
    "times",
    [
        [date(2024, 1, day) for day in range(1, 7)],
        [date(year, 1, 1) for year in range(1950, 2001, 10)],
        [cases.NOON + timedelta(milliseconds=200 * step) for step in range(6)],
        [datetime(1969, 12, 31, 23, 59, 59, 200_000 * step) for step in range(5)],
        # Oslo's clocks show each of these times twice.
        [
            datetime(2023, 10, 29, tzinfo=UTC) + timedelta(minutes=25 * step)
            for step in range(6)
        ],
    ],
    ids=["days", "decades", "fifths of a second", "before 1970", "a repeated hour"],
)
def test_neighbouring_times_stay_apart(engine, times):
    X = pa.table({"x": times})
    sql = export_sql(memorize(X), engine.dialect)
    assert engine.evaluate(sql, X) == list(range(len(times)))


def test_nan_is_missing_among_levels_that_spell_numbers(engine):
    tree = memorize(pa.table({"x": ["1", "nan", "many", None]}))
    assert_sql_agrees(engine, tree, pa.table({"x": [1.0, np.nan, 2.0]}))


def test_a_date_lasts_until_midnight(engine):
    tree = memorize(pa.table({"x": [date(2024, 1, 1), date(2024, 1, 2)]}))
    stored = [datetime.combine(date(2024, 1, 1), time.max), datetime(2024, 1, 2)]
    sql = export_sql(tree, engine.dialect)
    assert engine.evaluate(sql, pa.table({"x": stored})) == [0, 1]


@pytest.mark.parametrize("kind", ["integer", "boolean", "date", "integer levels"])
def test_markers_of_a_gap_are_missing_or_an_error(engine, kind):
    *_, (tree, _) = cases.column_cases(kind)
    rows = pa.table({"x": ["", " ", "n/a", "NULL", " ? "]})
    if engine.dialect in LENIENT:
        assert_sql_agrees(engine, tree, rows)
    else:
        with pytest.raises(engine.Error, match=r"Conversion Error|invalid input"):
            engine.evaluate(export_sql(tree, engine.dialect), rows)


@pytest.mark.parametrize(
    ("fitted", "stored"),
    [
        (
            [None, -np.inf, -1, 2, 9, 10, 100, np.inf],
            ["9", "10", " 9.5 ", "1e2", "-.5", "+2", "NaN", "nan", "inf", "-Infinity"],
        ),
        ([None, False, True], ["true", "False", "1", "0"]),
        ([None, False, True], [" true", "False ", "NaN"]),
        ([False, None, True], [1, 0]),
        ([None, False, True], [1.0, 0.0, np.nan]),
        (
            [datetime(2020, 1, 1, hour) for hour in (0, 2, 4)],
            ["2020-01-01", "2020-01-01 01:00", "2020-01-01T01:00:00.000001"],
        ),
        (
            [datetime(2020, 1, 1, hour, tzinfo=UTC) for hour in (0, 2, 4)],
            ["2020-01-01T01:00:00Z", "2019-12-31 22:00:00.5-05:00"],
        ),
    ],
)
def test_values_stored_as_another_type(engine, fitted, stored):
    if engine.dialect == "mysql":  # It has no infinity.
        fitted = [value for value in fitted if engine.can_hold(value)]
        stored = [value for value in stored if "inf" not in str(value).lower()]
    tree = memorize(pa.table({"x": fitted}))
    assert_sql_agrees(engine, tree, pa.table({"x": [*stored, None]}))


@pytest.mark.parametrize("fitted", [[1, 2], [False, True], cases.COLUMNS["date"][1]])
@pytest.mark.parametrize("stray", ["many", "1,5", "20200101x"])
def test_unreadable_text_is_an_error(engine, fitted, stray):
    expression = export_sql(memorize(pa.table({"x": fitted})), engine.dialect)
    with pytest.raises(engine.Error, match=f"x is not|{stray}"):
        engine.evaluate(expression, pa.table({"x": [stray]}))


@pytest.mark.parametrize("fitted", [[1, 2], ["a", "b"]])
def test_a_misspelt_column_is_an_error(engine, fitted):
    expression = export_sql(memorize(pa.table({"height": fitted})), engine.dialect)
    with pytest.raises(engine.Error, match="height"):
        engine.evaluate(expression, pa.table({"hieght": fitted}))


@pytest.mark.parametrize("start", [0, 1_700_000_000 * 10**9])
def test_nanoseconds(engine, start):
    tree, rows = cases.nanosecond_case(pa.timestamp("ns"), start)
    if engine.dialect in ("postgres", "mysql", "spark"):  # They cannot hold any.
        rows = rows.cast(pa.schema({"x": pa.timestamp("us")}), safe=False)
    assert_sql_agrees(engine, tree, rows)


def test_a_very_deep_tree(engine):
    assert_sql_agrees(engine, *cases.chain_case(3000))


def test_a_tree_too_bushy_to_nest(engine):
    X = pa.table({f"bit{bit}": np.arange(2**10) >> bit & 1 for bit in range(10)})
    tree = memorize(X)
    assert_sql_agrees(engine, tree, X)
    assert export_sql(tree, engine.dialect).count("CASE") < 2**9


def test_the_expression_fits_any_clause(engine):
    X = pa.table({"x": [1.0, 2.0, 2.0]})
    tree = export_sql(DecisionTreeRegressor().fit(X, [-1, 5, 5]), engine.dialect)
    engine.load(X)
    query = f"SELECT SUM(1-{tree}) FROM t WHERE {tree} > 0 GROUP BY {tree}"
    assert engine.run(query) == [(-8,)]

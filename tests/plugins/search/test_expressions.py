"""Cuts and formulas mean what they mean in SQL, and can do nothing else."""

import sqlite3

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

from skysift import InputError
from skysift_search.cuts.expression import parse

VALUES = [None, -2.0, 0.0, 0.5, 3.0]
ROWS = [(a, b) for a in VALUES for b in VALUES]
COLUMNS = {name: np.array(values, float) for name, values in zip("ab", zip(*ROWS, strict=True), strict=True)}

terms = st.recursive(
    st.sampled_from(["a", "b", "1.0", "0.5", "-2.0"]),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from("+-*/"), inner)
        | inner.map("({})".format)
        | inner.map("abs({})".format)
    ),
    max_leaves=4,
)
conditions = st.recursive(
    st.builds("{} {} {}".format, terms, st.sampled_from(["<", "<=", "=", "<>", "!=", ">", ">="]), terms)
    | st.builds("{} {}between {} and {}".format, terms, st.sampled_from(["", "not "]), terms, terms)
    | st.builds("({}) is {}null".format, terms, st.sampled_from(["", "not "]))
    | st.builds("{} {}in (0.5, 3, -2)".format, terms, st.sampled_from(["", "NOT "])),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from(["and", "OR"]), inner)
        | inner.map("not {}".format)
        | inner.map("({})".format)
    ),
    max_leaves=4,
)


def in_sqlite(query):
    with sqlite3.connect(":memory:") as database:
        database.execute("create table stars (a real, b real)")
        database.executemany("insert into stars values (?, ?)", ROWS)
        return [row[0] for row in database.execute(query)]


@given(conditions)
def test_a_cut_keeps_the_rows_that_sqlite_keeps(condition):
    kept = np.flatnonzero(parse(condition, condition=True).holds(COLUMNS, len(ROWS))) + 1
    assert kept.tolist() == in_sqlite(f"select rowid from stars where {condition}")


@given(terms)
def test_a_formula_gives_sqlites_values(formula):
    expected = np.array(in_sqlite(f"select {formula} from stars"), float)
    np.testing.assert_allclose(parse(formula, condition=False).values(COLUMNS, len(ROWS)), expected)


def test_functions_have_their_adql_meanings():
    def value(formula):
        return parse(formula, condition=False).values({}, 1)[0]

    assert [value(one) for one in ("LOG(exp(2))", "log10(1e3)", "POWER(2, 3)", "7/2")] == [2, 3, 8, 3.5]
    assert value("cos(radians(60)) * PI()") == pytest.approx(np.pi / 2)
    assert np.isnan([value("log10(-1)"), value("1/0")]).all()


CELLS = {
    "source_id": pa.array([4658066285471268864, 4658066285471268865, None]),
    "[Fe/H]": pa.array(["-2.5", "0.1", "-999"]),
    "class": pa.array(["sdB", "DA", None]),
    "has_xp": pa.array(["True", "false", ""]),
    "variable": pa.array([True, False, None]),
}


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("source_id = 4658066285471268865", [1]),
        ("source_id < 4658066285471268865", [0]),
        ("source_id not in (4658066285471268865, 5)", [0]),
        ('"[Fe/H]" < -1', [0]),
        ('"[Fe/H]" is null', [2]),
        ("class = 'DA' or class is null", [1, 2]),
        ("class like 'sd%'", [0]),
        ("class not like 'sd%'", [1]),
        ("has_xp", [0]),
        ("not has_xp", [1]),
        ("has_xp = true and variable = 1", [0]),
        ("variable = false", [1]),
    ],
)
def test_text_long_ids_and_flags(condition, kept):
    assert np.flatnonzero(parse(condition, condition=True).holds(CELLS, 3)).tolist() == kept


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("__import__('os').system('true')", "cannot"),
        ("read_csv('stars.csv') > 0", "no function 'read_csv'"),
        ("a in (select b from stars)", "cannot use"),
        ("a > 1; drop table stars", "cannot read"),
        ("a.b > 1", "cannot use"),
        ("a ^ 2 > 1", "power"),
        ("a > 1 & b < 2", "cannot|chain"),
        ("0 < a < 1", "do not chain"),
        ("a = null", "is null"),
        ("a + 1", "not a condition"),
        ("log(a, 2) > 1", "takes 1"),
        ("a >", "cannot read"),
        ("a--1 > 3", "--"),
        ("(" * 2000 + "a" + ")" * 2000, "cannot read"),
        (" + ".join("a" * 500) + " > 0", "nests over"),
        ("a" * 20_000, "limit"),
    ],
)
def test_anything_else_is_refused_with_a_reason(source, message):
    with pytest.raises(ValueError, match=message):
        parse(source, condition=True)


def test_text_in_a_numeric_comparison_is_named():
    with pytest.raises(InputError, match="'sdB' is not a number"):
        parse("class > 1", condition=True).holds(CELLS, 3)

"""Text tables as people and programs lay them out."""

import time

import pytest
from astropy.table import Table
from hypothesis import given, strategies as st

import skysift
from skysift import InputError
from skysift.tables import open_catalogues, read_identities, read_table, text, unit_of
from skysift_tables import chunks

STARS = {"name": ["FLD 5000", "FLD 5005"], "ra": ["151.08", "151.14"], "dec": ["12.04", "-2.08"]}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="stars.txt"):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def cells(path):
    table = read_table(path)
    return {name: text(table[name]).to_pylist() for name in table.column_names}


@pytest.mark.parametrize("delimiter", [",", "\t", ";", " "])
@pytest.mark.parametrize("header", ["name,ra,dec", "# name,ra,dec"])
def test_a_name_such_as_number_15_is_a_star_and_no_comment(saved, header, delimiter):
    lines = [header, "#15,1.5,2.5", "# 16,1.5,2.5", "A,3.5,4.5", "#2 is doubtful", "#7b,5.5,6.5", "#checked"]
    assert cells(saved("\n".join(lines).replace(",", delimiter)))["name"] == ["#15", "A", "#7b"]


def test_a_row_that_may_be_commented_out_is_asked_about(saved):
    with pytest.raises(InputError, match="#HD 2 could be a star or a comment"):
        read_table(saved("name,ra,dec\nHD 1,1,2\n#HD 2,3,4\n"))


@pytest.mark.parametrize(
    "content",
    [
        "g,r\n1,1\n\n,\n  \n3,3\n\n",
        'g\tr\r\n1\t1\r\n""\t""\r\n\r\n3\t3\r\n',
        'g r\n1 1\n"" ""\n\n3 3\n',
        "g,r\n1,1\n,\n3,3",
    ],
)
def test_a_blank_row_keeps_its_number_and_a_blank_line_has_none(saved, content):
    stars = skysift.inspect(saved(content), source="table", settings={"columns": "g,r"})
    assert (stars["id"].tolist(), stars["g"].tolist()) == ([1, 2, 3], [1, None, 3])
    assert "no_photometry" in stars["flags"][1]


def test_blank_rows_count_only_where_rows_are_numbered(saved):
    files = [saved("name,g\nA,1\n,\nB,3\n,\n", "a.csv"), saved("name,g\nC,5\n", "b.csv")]
    assert skysift.inspect(files, settings={"columns": "g"})["id"].tolist() == ["A", "B", "C"]
    stars = skysift.inspect(files, settings={"columns": "g", "id": ""})
    assert stars["g"].tolist() == [1, None, 3, None, 5]


def test_lines_inside_a_quoted_cell_are_neither_comments_nor_blanks(saved):
    note = "seen twice\n\n# in May\n;\nand June"
    rows = ["name,size,note", *["A,1,x"] * 5, 'B,5",x', '# a 3" guess', f'C,2,"{note}"', "", "D,3,y"]
    assert cells(saved("\n".join(rows)))["note"] == [*"xxxxxx", note, "y"]


def test_a_spreadsheets_wrapped_cells_do_not_hide_its_columns(saved):
    found = cells(saved('name,"RA\n(deg)",note\r\nA,1.5,"seen\ntwice"\r\nB,2.5,"very\nblue\nstar"\r\n'))
    assert (found["RA (deg)"], found["note"]) == (["1.5", "2.5"], ["seen\ntwice", "very\nblue\nstar"])


def test_a_blank_first_row_is_not_taken_for_units(saved):
    assert cells(saved("g,r\n,\n2,2\n"))["g"] == [None, "2"]


@pytest.mark.parametrize(
    "rows",
    [
        ["KN0,10:04:19.82,+12:02:51.9", "KN1,10:04:35.75,+12:05:07.7"],
        ["KN0,10h04m19s,+12d02m51s", "KN1,10h04m35s,+12d05m07s"],
        ["KN0,,", "KN1,151.1,12.5"],
        ["KN0,north,faint", "KN1,south,bright"],
    ],
)
@pytest.mark.parametrize("above", ["# name,ra,dec", "# made, in, May\n#name,ra,dec\n# -,deg,deg\n#"])
def test_a_commented_header_leaves_the_first_star_a_star(saved, above, rows):
    found = cells(saved("\n".join([above, *rows])))
    assert (list(found), found["name"]) == (["name", "ra", "dec"], ["KN0", "KN1"])


def test_units_below_a_commented_header_are_kept(saved):
    assert unit_of(read_table(saved("# ra dec\n# h deg\n10.5 3.5\n")).field("ra")) == "h"
    assert read_table(saved("# ra dec mag\n10.5 3.5 9\n")).column_names == ["ra", "dec", "mag"]


def test_topcats_first_row_may_have_blanks(saved):
    found = cells(saved('# name ra u g r\n  A1 150.01 "" "" 17.1\n  A2 150.02 18.2 17.4 17.0\n'))
    assert (found["name"], found["u"]) == (["A1", "A2"], [None, "18.2"])


@pytest.mark.parametrize(
    "content",
    [
        'name ra dec\n"FLD 5000" 151.08 12.04\n  # checked\n\t# twice\n"FLD 5005" 151.14 -2.08\n',
        "name      ra     dec\nFLD 5000  151.08 12.04\nFLD 5005  151.14 -2.08\n",
        "name     ra     dec\nFLD 5000 151.08 12.04\nFLD 5005 151.14 -2.08\n",
        "    name     ra   dec\nFLD 5000 151.08 12.04\nFLD 5005 151.14 -2.08\n",
        "  name     ra    dec \n-------- ------ -----\nFLD 5000 151.08 12.04\nFLD 5005 151.14 -2.08\n",
        "# name    ra      dec\r\nFLD 5000  151.08  12.04\r\n# seen\r\nFLD 5005  151.14  -2.08\r\n",
        "My own stars\n\nname      ra     dec\nFLD 5000  151.08 12.04\nFLD 5005  151.14 -2.08\n",
        "Stars\n-----\nname,ra,dec\nFLD 5000,151.08,12.04\nFLD 5005,151.14,-2.08\n",
        "|name|ra|dec|\n|---|---|---|\n|FLD 5000|151.08|12.04|\n|FLD 5005|151.14|-2.08|\n",
        "|name|ra|dec|\n|:--|--:|--:|\n|FLD 5000|151.08|12.04|\n|FLD 5005|151.14|-2.08|\n",
        "+-+-+-+\n|name|ra|dec|\n+-+-+-+\n|FLD 5000|151.08|12.04|\n|FLD 5005|151.14|-2.08|\n+-+-+-+\n",
        "       name      ra    dec\n0  FLD 5000  151.08  12.04\n1  FLD 5005  151.14  -2.08\n",
        "# name,ra,dec\n# checked, twice, really\nFLD 5000,151.08,12.04\nFLD 5005,151.14,-2.08\n",
    ],
)
def test_layouts_of_one_table(saved, content):
    found = cells(saved(content))
    assert {name: found[name] for name in STARS} == STARS


def test_lined_up_columns_may_hold_sexagesimal_angles_and_blanks(saved):
    lines = [
        "name     ra          dec       g",
        "Vega     18 36 56.34 +38 47 01 0.03",
        "HD 4539  00 47 29.22 +09 58 55",
    ]
    assert cells(saved("\n".join(lines))) == {
        "name": ["Vega", "HD 4539"],
        "ra": ["18 36 56.34", "00 47 29.22"],
        "dec": ["+38 47 01", "+09 58 55"],
        "g": ["0.03", None],
    }


def test_a_lined_up_name_may_end_in_a_unit(saved):
    found = cells(saved("name     RA (deg) g\nHD 4539  11.87175 9.5\n"))
    assert found == {"name": ["HD 4539"], "RA (deg)": ["11.87175"], "g": ["9.5"]}


def test_a_count_of_words_that_is_right_by_chance_shifts_no_column(saved):
    found = cells(saved("name    g    r\nHD 1    1.5\nVega    2.5  3.5\n"))
    assert found == {"name": ["HD 1", "Vega"], "g": ["1.5", "2.5"], "r": [None, "3.5"]}
    assert cells(saved("Star name  g\nHD 1234    1.5\n")) == {"Star_name": ["HD 1234"], "g": ["1.5"]}
    for ragged in ("name g\nA 1\nVega 2\n", "name g\nA  1\nVega  2\n"):
        assert cells(saved(ragged)) == {"name": ["A", "Vega"], "g": ["1", "2"]}


def test_a_column_name_may_begin_with_a_digit(saved):
    assert read_table(saved("2MASS,3.6-4.5,1d\nJ01,0.5,1\n")).column_names == ["2MASS", "3.6-4.5", "1d"]


def test_a_late_row_that_is_not_lined_up_is_refused(saved):
    with pytest.raises(InputError, match=r"HD 123456 9\.5 is not lined up"):
        read_table(saved("name g\n" + "HD 1 9.5\n" * 300 + "HD 123456 9.5\n"))


@pytest.mark.parametrize("delimiter", ["|", "\t", ";"])
@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("query", ["otype = 'HS*'", "otype = 'HS*' |\nregion(circle, 10 +5, 1d)"])
def test_simbads_export_without_its_title_and_footer(saved, delimiter, count, query):
    table = [
        " # |identifier|coord1 (ICRS,J2000/2000)|Mag B ",
        "---|----------|------------------------|------",
        *(f"{row}  |FLD {row}     |10 04 19.8 +12 02 51.9  |16.10 " for row in range(count)),
    ]
    title = f"C.D.S.  -  SIMBAD4 rel 1.8\n\n{query}\n-------------\n\nNumber of objects : {count}\n\n"
    found = cells(saved(title + "\n".join(table).replace("|", delimiter) + "\n" + "=" * 80 + "\n\n"))
    assert found["identifier"] == [f"FLD {row}" for row in range(count)]
    assert found["coord1 (ICRS,J2000/2000)"] == ["10 04 19.8 +12 02 51.9"] * count


@pytest.mark.parametrize(
    "names",
    [
        ["Vega", "Sirius"],
        ["V* RR Lyr", "V* AB Aur"],
        ["BD+28 4211", "BD+75 325"],
        ["\u03b1 Cen", "Barnard's star", "[HB93] 0001+02", "Cl* NGC 104 LEE 2525", "TOI 700.01"],
        ["#15", "#16"],
        ["4472832130942575873", "38655544961"],
        ["PG 0001+123"],
    ],
)
@pytest.mark.parametrize("header", ["", "name\n", "Star name\n", "# my list\n", "Known stars\nsource_id\n"])
def test_a_list_of_names_is_one_column(saved, header, names):
    assert [*map(str, read_identities(saved(header + "\n".join(names))).id.to_pylist())] == names


@pytest.mark.parametrize(
    "content",
    [
        "name ra dec\nFLD 5000 151.08 12.04\nVega 279.23 38.78\n",
        "name ra dec\nFLD 5000 151.08 12.04\nFLD 5005 151.14 12.08\n",
        "HD 1 151.08 12.04\nHD 2 151.14 12.08\n",
        "KN0,10:04:19.82,+12:02:51.9\nKN1,10:04:35.75,+12:05:07.7\n",
        "1.5\n2.5\n",
        "# name ra dec\nPG 1+2          151.08  12.04\nVega            279.23  38.78\n",
        "name:ra:dec\nA:151.08:12.04\n",
        "name & ra\nA & 151.08 \\\\\nB 1 & 151.14\n",
        "These are the stars that we observed.\nSee the paper.\n",
    ],
)
def test_text_that_is_not_understood_is_never_one_column(saved, content):
    with pytest.raises(InputError, match="is not understood as a table or a list of names"):
        read_table(saved(content))


@given(st.text('ab1 .,;|\t#-"\n\r=', max_size=60))
def test_any_text_is_read_or_refused_by_name(tmp_path_factory, content):
    (path := tmp_path_factory.mktemp("any") / "t.txt").write_text(content)
    try:
        table = read_table(path)
    except InputError as error:
        # Any other cause would be a fault of the reader's own, caught on its way out.
        causes = ["not understood", "is empty", "CSV parse error", "quotation mark", "lined up"]
        assert any(cause in str(error) for cause in causes), error
    else:
        assert len(table) <= len(content.splitlines())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize("plain_rows", [0, 3000])
def test_encodings(saved, monkeypatch, encoding, plain_rows):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2**12)
    content = "name;\u00b5;note\r\n" + "A;1;\r\n" * plain_rows + "Bo\u00f6tes \u2013 1;2;20\u00b0\r\n"
    found = cells(saved(content.encode(encoding)))
    assert [column[-1] for column in found.values()] == ["Bo\u00f6tes \u2013 1", "2", "20\u00b0"]
    assert list(found) == ["name", "\u00b5", "note"]


@pytest.mark.parametrize("stray", [b"\x81", b"\xe9", b"\xff", b"\xed\xa0\x80", b"\xff\xfe\xfd", b"\0"])
def test_a_stray_byte_changes_no_other_cell(saved, stray):
    path = saved("name,g,note\n\u03b1 Cen,1,".encode() + stray + b"\n")
    assert cells(path)["name"] == ["\u03b1 Cen"]


def test_a_wide_table_is_quick(saved):
    names = [f"flux{at}" for at in range(3000)]
    path = saved(",".join(names) + "\n" + (",".join(["0.123456789"] * 3000) + "\n") * 40)
    start = time.process_time()
    assert read_table(path).shape == (40, 3000)
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    ("above", "cell", "count", "message"),
    [
        ("", "x", 1_500_000, "a line of over 1 MiB"),
        ("g,r\n1,2\n", "1,", 1_500_000, "a line of over 1 MiB"),
        ("", "g,", 400_000, "400,001 columns"),
        ("", "1 ", 400_000, "400,000 columns"),
        ("", "1", 100_000, "not understood"),
    ],
)
def test_an_endless_line_is_refused_at_once(saved, above, cell, count, message):
    path, start = saved(above + cell * count), time.process_time()
    with pytest.raises(InputError, match=message):
        read_table(path)
    assert time.process_time() - start < 5


@pytest.mark.parametrize("remark", ["", "# made by our pipeline\n"])
def test_sextractor_names_its_columns_by_number(saved, remark):
    header = "#   1 NUMBER    Running number\n#   2 FLUX_APER Flux  [count]\n#   4 MAG_AUTO  Kron   [mag]\n"
    table = read_table(saved(remark + header + "    1  31.5  80.2  17.1\n    2  45.2  12.5  17.4\n"))
    assert table.column_names == ["NUMBER", "FLUX_APER", "FLUX_APER_1", "MAG_AUTO"]
    assert (table["MAG_AUTO"].to_pylist(), unit_of(table.field("MAG_AUTO"))) == (["17.1", "17.4"], "mag")


def test_numbered_names_may_be_in_lower_case_but_numbered_remarks_are_no_names(saved):
    assert cells(saved("# 1 id\n# 2 ra Right ascension\n7 1.5\n")) == {"id": ["7"], "ra": ["1.5"]}
    assert cells(saved("# 1 star is new\n# 2 are old\nid,ra\n7,1.5\n")) == {"id": ["7"], "ra": ["1.5"]}


@pytest.mark.parametrize("keywords", ["", "\\fixlen = T\n\\ ra (deg)\n\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_ipac_keeps_ids_units_and_blanks(saved, keywords, newline):
    lines = [
        "|          source_id|    name|    ra|",
        "|               long|    char|double|",
        "|                   |        |   deg|",
        "|               null|    null|  null|",
        " 6917528997577384321 FLD 5000 151.08 ",
        "                null FLD 5005   null ",
    ]
    table = read_table(saved((keywords + "\n".join(lines) + "\n").replace("\n", newline)))
    assert table.to_pydict() == {
        "source_id": [6917528997577384321, None],
        "name": STARS["name"],
        "ra": [151.08, None],
    }
    assert unit_of(table.field("ra")) == "deg"


@pytest.mark.parametrize(
    "format", ["latex", "aastex", "ipac", "fixed_width", "fixed_width_two_line", "rst", "rdb", "tdat"]
)
@pytest.mark.parametrize("units", [None, {"ra": "deg", "dec": "deg"}])
def test_what_astropy_writes(tmp_path, format, units):
    Table(STARS, units=units).write(path := tmp_path / "stars.txt", format=f"ascii.{format}")
    found = cells(path)
    assert {name: found[name] for name in STARS} == STARS


PAPER = r"""\documentclass{aastex7}
\begin{deluxetable*}{lcc}
\tablecaption{Our stars\label{stars}}
\tablehead{
  \colhead{name} & \colhead{ra} &
  \colhead{dec} \\
  \colhead{} & \colhead{(h)} & \colhead{(deg)}
}
\startdata
FLD~5000\tablenotemark{a} & 10.5 & $-$12.04 \\ % the best
% FLD 5001 & 1 & 1 \\
FLD 5005 & \nodata & $+2.08$ \\
\enddata
\end{deluxetable*}
\begin{tabular}{l|r}
\hline
source\_id & g \\ \hline
6917528997577384321 & 17.1 \\[2pt]
\hline
\end{tabular}
"""


def test_a_papers_latex_tables(saved):
    path = saved(PAPER, "paper.tex")
    assert cells(path) == {"name": STARS["name"], "ra": ["10.5", None], "dec": ["-12.04", "+2.08"]}
    assert unit_of(read_table(path).field("ra")) == "h"
    (second,) = open_catalogues([path], "2")
    assert second.read().to_pydict() == {"source_id": ["6917528997577384321"], "g": ["17.1"]}


def test_typesetting_is_no_part_of_a_name(saved):
    table = r"""\begin{table}\centering\begin{tabular}{lcc}
\multicolumn{1}{|c|}{name} & ra & dec \\ \cline{1-3}
FLD~5000$^{a,b}$ & 151.08 & 12.04 \\
\object{FLD 5005} & 151.14 & \textminus 2.08 \\
\end{tabular}\end{table}"""
    assert cells(saved(table)) == STARS


@pytest.mark.parametrize("table", ["2", "J/1/b"])
def test_a_vizier_exports_table_can_be_chosen(saved, table):
    export = "#Table\ta:\n#Name: J/1/a\nid;g\n;\n--;--\n1;2\n\n#Table\tb:\n#Name: J/1/b\nx;y\n;\n-;-\n3;4\n"
    assert next(open_catalogues([saved(export)], table)).read().to_pydict() == {"x": ["3"], "y": ["4"]}
    with pytest.raises(InputError, match=r"no column 'x'.*2 \(J/1/b\)"):
        next(open_catalogues([saved(export)])).require("x")


@pytest.mark.parametrize("delimiter", [" ", ","])
@pytest.mark.parametrize("method", ["null_value", "data_mask"])
def test_ecsv_keeps_every_cell_and_row(tmp_path, delimiter, method):
    names = ["a\tb", "#15", "#A", "'=1", "two\nlines", "last"]
    stars = Table({"name": names, "\u03b2 Cep": [1.5] * 6}, masked=True)
    stars["name"].mask[5] = stars["\u03b2 Cep"].mask[5] = True
    stars.write(path := tmp_path / "t.ecsv", delimiter=delimiter, serialize_method=method)
    assert read_table(path).to_pydict() == {"name": [*names[:5], None], "\u03b2 Cep": [*[1.5] * 5, None]}


def test_ecsv_keeps_array_columns(tmp_path):
    Table({"id": [1, 2], "flux": [[1.5, 2.5], [3.5, 4.5]]}).write(path := tmp_path / "t.ecsv")
    assert read_table(path)["flux"].to_pylist() == [[1.5, 2.5], [3.5, 4.5]]

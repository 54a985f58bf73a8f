from base64 import b64encode
from io import BytesIO

import pytest
from astropy.table import Table

from skysift import InputError
from skysift.tables import note_of, open_catalogues, read_table


def table_xml(field, *cells, name="stars"):
    rows = "".join(f"<TR><TD>{cell}</TD></TR>\n" for cell in cells)
    return (
        f'<TABLE name="{name}"><FIELD name="x" {field}/><DATA><TABLEDATA>\n{rows}</TABLEDATA></DATA></TABLE>'
    )


@pytest.fixture
def saved(tmp_path):
    def save(*elements):
        start = '<VOTABLE version="1.4" xmlns="http://www.ivoa.net/xml/VOTable/v1.3"><RESOURCE>'
        (path := tmp_path / "t.vot").write_text(f"{start}{''.join(elements)}</RESOURCE></VOTABLE>")
        return path

    return save


@pytest.mark.parametrize(
    ("field", "cells", "message"),
    [
        (
            'datatype="double"',
            [*["null"] * 20, "17,5"],
            r"line 22: Invalid literal for float '17,5'.*decimal point",
        ),
        ('datatype="int"', ["17,5"], "17,5"),
        ('datatype="int"', ["6917528997577384321"], "wider datatype"),
        ('datatype="float" arraysize="3"', ["1 2"], "of 3, got 2"),
    ],
)
def test_a_cell_that_would_be_changed_is_an_error(saved, field, cells, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(table_xml(field, *cells)))


@pytest.mark.parametrize(
    ("field", "cells", "expected"),
    [
        ('datatype="double"', ["17.5", "", "null", "NaN", "--"], [17.5, None, None, None, None]),
        ('datatype="char" arraysize="4"', ["HD 1234", ""], ["HD 1234", None]),
        ('datatype="char"', ["HD 1234"], ["HD 1234"]),
        ('datatype="double" arraysize="1"', ["17.5", ""], [17.5, None]),
        ('datatype="float" arraysize="2"', ["1 NaN", ""], [[1, None], [None, None]]),
        ('datatype="long" arraysize="*"', ["6917528997577384321 2", ""], [[6917528997577384321, 2], []]),
    ],
)
def test_blanks_and_arrays(saved, field, cells, expected):
    assert read_table(saved(table_xml(field, *cells)))["x"].to_pylist() == expected


@pytest.mark.parametrize(
    ("systems", "reference", "frame"),
    [
        (['ID="a" system="ICRS"', 'ID="b" system="eq_FK4" equinox="B1950"'], 'ref="b"', "fk4:B1950"),
        (['ID="a" system="eq_FK4" equinox="1900"'], "", "fk4:B1900"),
        (['ID="a" system="eq_FK5"'], 'ref="a"', "fk5:J2000"),
        (['ID="a" system="galactic"'], 'ref="a"', "galactic"),
        (['ID="a" system="ICRS"', 'ID="b" system="eq_FK4"'], "", ""),
    ],
)
def test_the_declared_frame_is_noted(saved, systems, reference, frame):
    path = saved(
        *(f"<COOSYS {system}/>" for system in systems), table_xml(f'datatype="double" {reference}', 1)
    )
    assert note_of(read_table(path).field("x"), "frame") == frame


@pytest.mark.parametrize("version", ["1.1", "1.2"])
def test_an_empty_integer_is_blank_in_older_versions(saved, version):
    path = saved(table_xml('datatype="long"', 7, ""))
    path.write_text(path.read_text().replace('version="1.4"', f'version="{version}"'))
    assert read_table(path)["x"].to_pylist() == [7, None]


def test_a_faulty_parameter_does_not_stop_the_rows(saved):
    parameter = '<PARAM name="circle" datatype="double" arraysize="3" value="1,5"/>'
    assert read_table(saved(parameter, table_xml('datatype="int"', 7)))["x"].to_pylist() == [7]


def test_any_table_of_a_file_can_be_picked(saved):
    path = saved(table_xml('datatype="int"', 1, name="fields"), table_xml('datatype="int"', 2))
    assert note_of(read_table(path).schema, "caution").endswith("1 (fields), 2 (stars)")
    assert [next(open_catalogues([path], key)).read()["x"][0].as_py() for key in ("2", "stars")] == [2, 2]


def test_rows_stored_as_fits_inside_the_file(saved):
    Table({"col1": [1.5, 2.5]}).write(content := BytesIO(), format="fits")
    stream = f'<STREAM encoding="base64">{b64encode(content.getvalue()).decode()}</STREAM>'
    field = '<FIELD name="g" datatype="double" unit="mag"/>'
    table = read_table(saved(f"<TABLE>{field}<DATA><FITS>{stream}</FITS></DATA></TABLE>"))
    assert (table.to_pydict(), note_of(table.field("g"), "unit")) == ({"g": [1.5, 2.5]}, "mag")


def test_a_link_to_the_rows_is_not_followed(saved, tmp_path):
    Table({"g": [1.5]}).write(rows := tmp_path / "rows.fits")
    data = f'<DATA><FITS><STREAM href="{rows.as_uri()}"/></FITS></DATA>'
    with pytest.raises(InputError, match="only a link"):
        read_table(saved(f'<TABLE><FIELD name="g" datatype="double"/>{data}</TABLE>'))

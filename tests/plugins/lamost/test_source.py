import io
import pickle
import tarfile

import numpy as np
import pyarrow as pa
import pytest

import skysift
from skysift import InputError
from skysift.tables import group_by_star, numbers, read_table
from skysift_lamost.source import Lamost
from skysift_tables import chunks


@pytest.fixture
def three(write_spectrum):
    """Two visits with an obsid, and an old file without one, each a degree from the last."""
    write_spectrum("spec-1-A_sp01-001.fits.gz", OBSID=101001, RA=10.0)
    write_spectrum("spec-1-A_sp01-002.fits", OBSID=101002, RA=11.0, Z=-9999, SNRR=30)
    return write_spectrum("spec-2-B_sp01-003.fits", layout="image", RA=12.0).parent


def read(folder, catalogue, keep=(), **options):
    path = folder.parent / "catalogue.csv"
    path.write_text(catalogue, encoding="utf-8")
    return Lamost(catalogue=path, **options).read([folder], keep)


def tar_of(path, members):
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return path


def test_trees_globs_and_archives_are_read_in_order(write_spectrum, lamost_bytes):
    root = write_spectrum("2011/A/spec-a.fits.gz", OBSID=1).parents[2]
    write_spectrum("2012/B/spec-b.FITS", OBSID=2)
    write_spectrum("2012/B/._spec-b.fits", OBSID=9)
    (root / "2012/readme.txt").write_text("not a spectrum")
    (root / "2012/loop").symlink_to(root)
    tar_of(root / "2013.tar.gz", {"C/spec-c.fits": lamost_bytes(OBSID=3), "C/notes.txt": b"x"})
    assert Lamost().read([root]).id.to_pylist() == [1, 2, 3]
    assert Lamost().read([root / "2013.tar.gz", root / "*/A/*"]).id.to_pylist() == [3, 1]


@pytest.mark.parametrize("pattern", ["*", "**/*", "**"])
def test_a_pattern_that_matches_folders_and_files_reads_each_spectrum_once(write_spectrum, pattern):
    write_spectrum("2011/A/spec-a.fits", OBSID=1)
    root = write_spectrum("spec-b.fits", OBSID=2).parent
    (root / "readme.txt").write_text("not a spectrum")
    assert Lamost().read([root / pattern]).id.to_pylist() == [1, 2]


def test_a_zip_among_the_spectra_gets_a_flagged_row(write_spectrum):
    folder = write_spectrum("a.fits", OBSID=1).parent
    (folder / "more.zip").write_bytes(b"PK")
    stars = Lamost().read([folder])
    assert (stars.id.to_pylist(), stars.flags["still_packed"].tolist()) == (["1", "more.zip"], [False, True])


@pytest.mark.parametrize("into_second", [0, 100, 5000])
def test_a_cut_archive_keeps_its_whole_members_and_is_flagged(tmp_path, lamost_bytes, into_second):
    path = tar_of(tmp_path / "a.tar", {f"{n}.fits": lamost_bytes(OBSID=n) for n in (1, 2)})
    with tarfile.open(path) as archive:
        second = archive.getmembers()[1].offset
    path.write_bytes(path.read_bytes()[: second + into_second])
    stars = Lamost().read([path])
    assert stars.id.to_pylist() == ["1", "a.tar"]
    assert stars.flag_text().to_pylist() == ["", "cut_file"]


def test_inputs_without_spectra_are_refused(tmp_path):
    for given, message in (
        (tmp_path, "no spectra"),
        (tmp_path / "x", "no such"),
        (pa.table({}), "not a table"),
    ):
        with pytest.raises(InputError, match=message):
            Lamost().read([given])


@pytest.mark.parametrize(
    ("catalogue", "labels"),
    [
        ("obsid,y\n101002,b\n101001,a\n5,c\n", ["a", "b", None]),
        ("\ufeffcombined_obsid|stellar_y\n101001|a\n", ["a", None, None]),
        ("file,y\nA/spec-1-A_sp01-001.fits,a\nspec-2-B_sp01-003.fits.gz,c\n", ["a", None, "c"]),
        ("id,y\n101002,b\nspec-2-B_sp01-003.fits,c\n", [None, "b", "c"]),
        ("ra,dec,y\n11.0005,20,b\n12.002,20,far\n", [None, "b", None]),
        ("obsid,ra,dec,y\n7,10,20,another visit\n8,12,20,c\n", [None, None, "c"]),
        ("obsid,ra,dec,y\n,10,20,a\n-9999,11,20,b\n7,50,20,far\n", ["a", "b", None]),
        ("obsid,y\n101001.0,a\n101002,b\n", ["a", "b", None]),
        ("RA,DE,y\n10,20,a\n", ["a", None, None]),
    ],
)
def test_catalogues_join_by_obsid_name_or_position(three, catalogue, labels):
    stars = read(three, catalogue, ["y"])
    assert stars.extra["y"].to_pylist() == labels
    assert stars.flags["not_in_catalogue"].tolist() == [label is None for label in labels]


def test_what_did_not_match_is_reported(three):
    assert read(three, "obsid\n101001\n5\n6\n").notes[-1] == (
        "catalogue.csv: 1 spectra matched by obsid or name, 0 by position and 2 not at all, "
        "such as spec-1-A_sp01-002.fits; 2 of its 3 rows have no spectrum"
    )


def test_position_can_be_asked_for_and_columns_named(three):
    stars = read(three, "obsid,ra,dec,T\n7,10,20,4800\n", match="position", columns={"teff": "T"})
    assert stars.columns["teff"][0] == 4800


def test_a_redshift_corrects_its_own_spectrum_and_only_fills_another_visit(three):
    assert Lamost().read([three]).flag_text().to_pylist() == ["", "no_redshift", ""]
    stars = read(three, "obsid,ra,dec,z\n101001,10,20,2e-4\n101002,11,20,3e-4\n9,12,20,4e-4\n")
    assert stars.columns["redshift"].tolist() == [2e-4, 3e-4, 1e-4]
    assert stars.usable.all()


@pytest.mark.parametrize("z", [14.2, 0.014, -0.3])
def test_a_magnitude_metallicity_or_height_named_z_is_no_redshift(three, z):
    assert read(three, f"obsid,z\n101001,{z}\n").columns["redshift"][0] == 1e-4


def test_the_papers_cuts(three):
    stars = read(three, "obsid,logg,z\n101001,3.5,0\n101002,2,0\n", min_snr=30, max_logg=3.5)
    assert stars.flag_text().to_pylist() == ["not_giant", "low_snr", "no_logg;not_in_catalogue"]
    assert not stars.usable.any()
    with pytest.raises(InputError, match=r"pool\.catalogue"):
        Lamost(max_logg=3.5).read([three])


@pytest.mark.parametrize(
    ("catalogue", "message"),
    [
        ("obsid,lable\n1,0\n", "no column 'label'. Did you mean lable"),
        ("name,label\na,0\n", "no obsid, file or position column"),
        ("obsid,label\n1,0\n1,1\n", "obsid 1 is listed twice"),
        ("obsid,label\n1,\n1,1\n", "obsid 1 is listed twice"),
        ("obsid,label\n101001,0\n1.34E+08,1\n", "lost digits"),
    ],
)
def test_an_unusable_catalogue_is_refused(three, catalogue, message):
    with pytest.raises(InputError, match=message):
        read(three, catalogue, ["label"])


def test_the_first_catalogue_to_give_a_value_wins(three):
    first = pa.table({"obsid": [101001], "y": [1], "teff": [-9999.0]})
    second = pa.table({"obsid": [101001, 101002], "y": ["0", "0"], "teff": [4000, 5000]})
    stars = Lamost(catalogue=[first, second]).read([three], ["y"])
    assert stars.extra["y"].to_pylist() == ["1", "0", None]
    assert stars.columns["teff"][:2].tolist() == [4000, 5000]


def test_the_first_redshift_wins_too(three):
    tables = [pa.table({"obsid": [101001, 101002], "redshift": z}) for z in ([2e-4, None], [3e-4, 4e-4])]
    assert Lamost(catalogue=tables).read([three]).columns["redshift"].tolist() == [2e-4, 4e-4, 1e-4]


def test_a_catalogue_of_many_chunks_is_one_catalogue(three, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 32)
    rows = [f"{n},1" for n in range(30)] + ["101002,4002", "spec-2-B_sp01-003.fits,4003", "101001,4001"]
    assert read(three, "\n".join(["id,teff", *rows])).columns["teff"].tolist() == [4001, 4002, 4003]


def test_positions_and_snr_are_read_only_for_a_spectrum_that_needs_them(write_spectrum):
    folder = write_spectrum("a.fits", OBSID=101001).parent
    (folder / "101002.fits").write_text("<html>")
    (folder / "login.fits").write_text("<html>")
    assert len(read(folder, "obsid,ra,dec,snrg\n101001,unread,20,unread\n101002,10,20,7\n")) == 3
    write_spectrum("b.fits", SNRG=None)
    snr = read(folder, "obsid,ra,dec,snrg\n101001,50,20,7\n101002,10,20,8\n").columns["snr_g"]
    np.testing.assert_equal(snr, [np.nan, 50, 8, np.nan])


def test_a_list_of_known_spectra_is_read_by_its_obsids():
    known = pa.table({"id": [1], "gaia_source_id": [128], "combined_obsid": [101002]})
    assert Lamost().read_list(known).id.to_pylist() == [101002]


def test_a_piece_travels_without_its_catalogue(three):
    (path := three.parent / "long.csv").write_text("obsid\n" + "\n".join(map(str, range(100_000, 110_000))))
    sent = pickle.dumps(next(Lamost(catalogue=path).pieces([three])))
    assert len(sent) < 3000
    assert pickle.loads(sent)().flags["not_in_catalogue"].tolist() == [False, False, True]


NORFOLK = (
    "id_1,Ba_only_candidate_1,Sr_only_candidate_1,Ba_Sr_candidate_1,BA_FE_4554_1,BA_FE_4554_err_1\n"
    "spec-1-A_sp01-001.fits,true,false,false,1.0,0.1\nspec-1-A_sp01-002.fits,false,true,false,-0.1,0.0\n"
)


def test_a_star_that_norfolk_does_not_list_keeps_another_catalogues_label(three):
    (path := three.parent / "norfolk.csv").write_text(NORFOLK)
    mine = pa.table({"file": ["spec-2-B_sp01-003.fits"], "ba_rich": [1]})
    labels = Lamost(catalogue=[path, mine]).read([three], ["ba_rich"]).extra["ba_rich"]
    np.testing.assert_equal(numbers(labels, ""), [1, np.nan, 1])


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_norfolk_labels_follow_the_errata(three, case):
    header, rows = NORFOLK.split("\n", 1)
    stars = read(three, f"{case(header)}\n{rows}", ["ba_rich", "sr_rich", "ba_fe_4554"])
    assert stars.extra["ba_rich"].to_pylist() == [1, None, 0]
    assert stars.extra["sr_rich"].to_pylist() == [None, 1, 0]
    assert stars.extra["ba_fe_4554"].to_pylist() == [1.0, None, None]


def test_inspect_recognises_spectra_and_shows_their_range(three):
    table = skysift.inspect(three)
    assert table.meta["source"] == "lamost"
    assert table["first_good"][0] == pytest.approx(10**3.5682)
    assert table["last_good"][0] == pytest.approx(10 ** (3.5682 + 0.2999))


def test_real_layouts_give_a_spectrum_or_a_reason(shared):
    stars = Lamost().read([shared / "lamost/layouts"])
    assert len(stars) == 29
    assert stars.flag_counts() == {"medium_resolution": 1, "no_redshift": 4, "not_a_star": 1, "sdss_file": 1}


def test_real_repeat_visits_group_into_their_stars(shared):
    stars, listed = (
        Lamost().read([shared / "lamost/repeats"]),
        read_table(shared / "lamost/repeats/stars.csv"),
    )
    truth = dict(zip(listed["file"].to_pylist(), listed["star"].to_pylist(), strict=True))
    groups = group_by_star(stars)
    pairs = {
        (truth[file], group) for file, group in zip(stars.extra["file"].to_pylist(), groups, strict=True)
    }
    assert len(pairs) == len(set(groups)) == len(set(truth.values())) == 25


@pytest.mark.parametrize(
    ("name", "obsid", "column", "value"),
    [
        ("lamost/catalogues/496340.csv", 133615137, "teff", 4009),
        ("lamost/catalogues/test_lamost_dr3_catalog_part.csv", 206401225, "logg", 4.104),
        ("lamost/catalogues/med_stellar_dr8.txt", 635003103, "feh", -1.088),
        ("lamost/catalogues/med_catalogue_dr8.txt", 635003103, "redshift", 1e-4),
    ],
)
def test_real_catalogues_load(shared, write_spectrum, name, obsid, column, value):
    stars = Lamost(catalogue=shared / name).read([write_spectrum("a.fits", OBSID=obsid)])
    assert stars.columns[column][0] == value
    assert stars.flag_counts() == {}


def test_the_real_norfolk_list_gives_the_published_counts(shared, tmp_path, lamost_bytes):
    path, content = shared / "barium/norfolk2019.csv", lamost_bytes(pixels=10)
    archive = tar_of(tmp_path / "a.tar", dict.fromkeys(read_table(path)["id_1"].to_pylist(), content))
    stars = Lamost(catalogue=path).read([archive], ["ba_rich", "sr_rich", "BA_FE_4554_1"])
    assert [np.nansum(numbers(stars.extra[name], "")) for name in ("ba_rich", "sr_rich")] == [236, 846]
    assert stars.extra["BA_FE_4554_1"].null_count == 473
    assert stars.columns["teff"][0] == pytest.approx(4975.1067)

import io
import pickle
import tarfile

import numpy as np
import pyarrow as pa
import pytest

import skysift
from skysift import InputError, group_by_star
from skysift.tables import numbers, read_table
from skysift_lamost.source import Lamost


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


def test_a_piece_travels_without_its_catalogue(three):
    (path := three.parent / "long.csv").write_text("obsid\n" + "\n".join(map(str, range(100_000, 110_000))))
    sent = pickle.dumps(next(Lamost(catalogue=path).pieces([three])))
    assert len(sent) < 3000
    assert pickle.loads(sent)().flags["not_in_catalogue"].tolist() == [False, False, True]


def test_norfolk_labels_follow_the_errata(three):
    stars = read(
        three,
        "id_1,Ba_only_candidate_1,Sr_only_candidate_1,Ba_Sr_candidate_1,BA_FE_4554_1,BA_FE_4554_err_1\n"
        "spec-1-A_sp01-001.fits,true,false,false,1.0,0.1\nspec-1-A_sp01-002.fits,false,true,false,-0.1,0.0\n",
        ["ba_rich", "sr_rich", "ba_fe_4554"],
    )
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

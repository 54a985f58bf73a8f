"""What the figures show, against planted truths."""

import astropy.units as u
import numpy as np
import pytest
from astropy.coordinates import SkyCoord

import skysift
from skysift_report.page.output import HtmlReport
from skysift_report.plots import diagrams, performance
from skysift_report.scene import Scene
from toy_stars import toy_recipe, toy_stars


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """Positives fainter than r = 17.5 look like negatives; the pool is a field across RA = 0."""
    stars, pool = toy_stars(1500, seed=1), toy_stars(300, seed=2)
    stars["u"][(stars["label"] == 1) & (stars["r"] > 17.5)] += 0.6
    stars["parallax"], pool["parallax"] = 1.0, 10.0
    pool["ra"] = (pool["ra"] / 36 - 5) % 360
    recipe, searches = toy_recipe(stars, select={"top": 60}), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(HtmlReport, "write", lambda self, search, folder: searches.append(search))
        settings = {"data.other_columns": "parallax"}
        skysift.run(recipe, tmp_path_factory.mktemp("search"), pool=pool, settings=settings)
    return Scene(searches[0])


def drawn(plot, label):
    return next(line.get_xydata() for line in plot.figure.axes[0].lines if line.get_label() == label)


def test_the_confusion_matrix_counts_at_the_lists_own_cut(scene):
    training, lowest = scene.model.out_of_fold, min(scene.search.candidates["score"].to_pylist())
    listed = training.score >= lowest
    expected = [np.sum((training.y == label) & (listed == call)) for label in (0, 1) for call in (0, 1)]
    cells = performance.confusion_matrix(scene).figure.axes[0].texts
    assert [int(cell.get_text().split()[0].replace(",", "")) for cell in cells] == expected


def test_completeness_falls_where_the_positives_were_hidden(scene):
    magnitude, found = drawn(performance.completeness(scene), "known positives").T
    assert found[magnitude < 17.2].min() > 0.7
    assert found[magnitude > 17.8].max() < 0.2


def test_candidates_are_placed_by_their_own_parallax(scene):
    found = scene.search.selection.stars.columns
    points = drawn(diagrams.colour_magnitude(scene), "candidates")
    # At 10 mas a star is 100 pc away, and its distance modulus is 5.
    assert points == pytest.approx(np.column_stack([found["g"] - found["r"], found["r"] - 5]))
    assert len(points) == 60


def test_the_sky_keeps_a_field_across_zero_whole_and_draws_the_true_galactic_plane(scene):
    plot = diagrams.sky(scene)
    assert np.ptp(drawn(plot, "pool")[:, 0]) <= 10
    plane = SkyCoord(*drawn(plot, "Galactic plane").T * u.deg)
    assert np.abs(plane.galactic.b.deg).max() < 0.001

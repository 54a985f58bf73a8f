from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

from skysift import InputError
from skysift.data.fitting import FitContext
from skysift.data.spectra import Spectra
from skysift.data.stars import Stars
from skysift.data.task import Task
from skysift_demo.spectra import simulate_spectra
from skysift_features.spectral.eigenspectra import Eigenspectra
from skysift_features.spectral.evidence import LineEvidence
from skysift_features.spectral.excess import LineExcess
from skysift_features.spectral.injection import BARIUM, inject_lines
from skysift_features.spectral.lines import LINES, find_lines, vacuum_to_air
from skysift_features.spectral.normalisation import Continuum, FluxMinMax
from skysift_features.spectral.parameters import StellarParameters
from skysift_features.spectral.pixels import LineWindows, WholeSpectrum
from skysift_features.spectral.rest_frame import RestFrame


def flat(redshift=0.0, medium="vacuum", log_step=1e-4, start=3700):
    flux = np.full((1, round(0.39 / log_step)), 100, np.float32)
    spectra = Spectra(flux, np.ones_like(flux), np.log10([start]), np.array([log_step]), medium)
    return Stars(pa.array([1]), {"redshift": np.array([redshift])}, spectra=spectra)


def through(stars, *steps):
    for step in steps:
        stars = step.apply(stars, step.learn(stars))
    return stars


def test_air_wavelengths_are_the_published_ones():
    air = vacuum_to_air(np.array(list(LINES.values())))
    assert air == pytest.approx([4077.71, 4215.52, 4554.03, 4934.08, 6496.90], abs=0.01)


def test_lines_are_found_by_name_species_or_wavelength():
    lines = find_lines(["Sr II", "Ba II 4554", 6709.7, "Sr II 4077"])
    assert [line.key for line in lines] == ["sr_ii_4077", "sr_ii_4215", "ba_ii_4554", "line_6709.7"]
    with pytest.raises(InputError, match="Ba II 4554"):
        find_lines(["Ba II 455"])


@given(
    st.floats(-0.003, 0.003),
    st.sampled_from([("vacuum", 4555.31), ("air", 4554.03)]),
    st.sampled_from([1e-4, 7e-5]),
)
def test_a_line_comes_to_rest_at_its_vacuum_wavelength(redshift, given_in, log_step):
    stars = flat(redshift, given_in[0], log_step)
    stars.spectra.flux[0] -= 20 * np.exp(
        -0.5 * ((stars.spectra.wavelengths(0) - given_in[1] * (1 + redshift)) / 2) ** 2
    )
    rest = through(stars, RestFrame()).spectra
    assert np.average(rest.grid, weights=100 - rest.flux[0]) == pytest.approx(4555.31, abs=0.02)


def test_pixels_off_the_spectrum_or_beside_a_bad_one_are_bad():
    stars = flat(start=4100)
    stars.spectra.ivar[0, 1000] = 0
    rest = through(stars, RestFrame()).spectra
    bad = rest.grid[rest.ivar[0] == 0]
    assert (bad < 4100).sum() == (rest.grid < 4100).sum()
    assert bad[bad > 4100] == pytest.approx([4100 * 10**0.1] * 2, abs=1.2)


@pytest.mark.parametrize(
    ("stars", "flags", "usable"),
    [
        (flat(np.nan), "few_good_pixels;no_redshift", False),
        (flat(3.0), "few_good_pixels", False),
        (flat(start=9000), "few_good_pixels", False),
        (flat(start=4500), "gaps", True),
    ],
)
def test_spectra_that_miss_the_grid_are_flagged(stars, flags, usable):
    stars = through(stars, RestFrame())
    assert (stars.flag_text()[0].as_py(), stars.usable[0]) == (flags, usable)


def test_the_continuum_follows_a_slope_and_ignores_bad_pixels():
    stars = flat()
    stars.spectra.flux[0] += np.linspace(0, 50, 3900)
    stars.spectra.flux[0, 2000:2005], stars.spectra.ivar[0, 2000:2005] = -1e4, 0
    spectra = through(stars, RestFrame(), Continuum()).spectra
    assert abs(spectra.flux - 1).max() < 0.005
    assert spectra.ivar[0, 0] == pytest.approx(104.3**2, rel=0.01)


def test_a_spectrum_of_zeros_is_not_scored():
    stars = flat()
    stars.spectra.flux[:] = 0
    assert not through(stars, RestFrame(), Continuum()).usable[0]


@pytest.mark.parametrize("medium", ["vacuum", "air"])
def test_an_injected_line_has_its_width_in_the_rest_frame(medium):
    stars = inject_lines(flat(0.002, medium), 0.3)
    spectra = through(stars, RestFrame(), Continuum(ignore=["Ba II"])).spectra
    absorbed = (1 - spectra.flux[0]) * np.gradient(spectra.grid)
    for name, share in BARIUM.items():
        near = abs(spectra.grid - LINES[name]) < 8
        assert absorbed[near].sum() == pytest.approx(0.3 * share, rel=0.02)
        assert np.average(spectra.grid[near], weights=absorbed[near]) == pytest.approx(LINES[name], abs=0.03)


def test_min_max_takes_in_bad_pixels_as_the_paper_does():
    stars = flat()
    stars.spectra.flux[0, 1000:1005], stars.spectra.ivar[0, 1000:1005] = -100, 0
    stars.spectra.flux[0, 2000:2005] = 300
    raw = through(stars, RestFrame(), FluxMinMax(), WholeSpectrum(mask=False)).features
    assert (raw.min(), raw[0, 0], raw.max()) == (0, 0.5, 1)
    assert np.isnan(through(stars, RestFrame(), WholeSpectrum()).features).sum() == 6


@pytest.mark.parametrize(("half_width", "pixels"), [(20, 43 + 41), (70, 291)])
def test_windows_reach_their_half_width_and_repeat_no_pixel(half_width, pixels):
    stars = through(flat(), RestFrame(), LineWindows(lines=["Sr II"], half_width=half_width))
    assert len(set(stars.feature_names)) == stars.features.shape[1] == pytest.approx(pixels, abs=3)
    assert float(stars.feature_names[0][5:]) == pytest.approx(4078.86 - half_width, abs=1)


def test_steps_out_of_order_or_off_the_grid_are_explained():
    with pytest.raises(InputError, match="Start with rest-frame"):
        through(flat(), Continuum())
    with pytest.raises(InputError, match="runs off the grid"):
        through(flat(), RestFrame(stop=5000), LineWindows(lines=["Ba II"]))


def test_parameters_are_scaled_to_the_training_range():
    step = StellarParameters(columns=["teff"])
    state = step.learn(Stars(pa.array([1, 2]), {"teff": np.array([4000.0, 5000.0])}))
    stars = step.apply(Stars(pa.array([3, 4]), {"teff": np.array([5500, np.nan])}), state)
    assert stars.features[0, 0] == 1.5
    assert stars.flags["missing_parameter"].tolist() == [False, True]


def test_a_parameter_cannot_predict_itself():
    feh = np.array([0.1, -0.5])
    with pytest.raises(InputError, match="feh is also the target"):
        StellarParameters(columns=["feh"]).learn(Stars(pa.array([1, 2]), {"feh": feh}, y=feh))


def giants(width, seed):
    stars = through(simulate_spectra(width, seed), RestFrame(stop=6600), Continuum(ignore=["Ba II"]))
    return replace(stars, y=(width > 0).astype(int))


def test_the_first_eigenspectrum_follows_the_strength_of_metal_lines():
    stars = through(giants(np.zeros(100), seed=1), Eigenspectra(components=30, telltale=False))
    strength = 10 ** (0.4 * stars.columns["feh"]) / stars.columns["teff"] ** 4
    assert abs(np.corrcoef(stars.features[:, 0], strength)[0, 1]) > 0.95
    assert not stars.features[:, 20:].any()  # A hundred spectra fix twenty.


def test_telltale_pixels_are_added_only_where_the_components_miss_the_answer():
    step, width = Eigenspectra(components=2), np.resize([0, 0, 0.3], 150)
    labelled = giants(width, seed=1)
    unseen = step.apply(giants(width, seed=2), step.learn(labelled))
    assert unseen.feature_names[-1] == "telltale_1"
    assert np.corrcoef(unseen.features[:, -1], width)[0, 1] > 0.8
    assert not through(replace(labelled, y=labelled.columns["teff"]), step).features[:, -1].any()


@pytest.mark.parametrize("task", ["classes", "quantity"])
def test_the_excess_recovers_the_added_width_within_its_error(task):
    step, width = LineExcess(lines=["Ba II"]), np.resize([0, 0, 0.3], 400)
    labelled = giants(width, seed=1)
    state = step.learn(labelled if task == "classes" else replace(labelled, y=width))
    features = step.apply(giants(width, seed=2), state).features
    miss = features[:, ::2] - width[:, None] * list(BARIUM.values())
    assert abs(np.nanmean(miss[width > 0], axis=0)).max() < 0.012
    assert np.nanmean(abs(miss) < features[:, 1::2]) == pytest.approx(0.68, abs=0.07)


def test_a_masked_line_is_blank_and_flagged():
    step, stars = LineExcess(lines=["Ba II"]), giants(np.zeros(40), seed=1)
    stars.spectra.ivar[0, abs(stars.spectra.grid - 4935.5) < 3] = 0
    stars = through(stars, step)
    assert np.isnan(stars.features[0]).tolist() == [False, False, True, True, False, False]
    assert stars.flags["masked_line"][0]
    with pytest.raises(InputError, match="Add ordinary stars"):
        step.learn(stars.take(np.arange(5)))


def test_evidence_wants_lines_that_agree_and_keeps_rising_past_the_training_stars():
    y = np.resize([0, 1], 200)
    x = np.full((200, 6), 0.03)
    x[:, ::2] = 0.2 * y[:, None] + np.random.default_rng(0).normal(0, 0.03, (200, 3))
    names = tuple(f"{line}_{part}" for line in "abc" for part in ("excess", "error"))
    model = LineEvidence().build(FitContext(Task(("no", "yes")), feature_names=names)).fit(x, y)

    def score(*excess, error=0.03):
        return model.decision_function(np.column_stack([excess, [error] * 3]).reshape(1, 6))[0]

    assert score(0.6, 0, 0) < 0 < score(0.2, 0.2, 0.2) < score(2, 2, 2)
    assert score(0.2, 0.2, 0.2, error=0.3) < score(0.2, 0.2, np.nan) < score(0.2, 0.2, 0.2)
    assert score(np.nan, np.nan, np.nan) == pytest.approx(0)
    with pytest.raises(InputError, match="line-excess"):
        LineEvidence().build(FitContext(Task(("no", "yes")), feature_names=("g-r",)))

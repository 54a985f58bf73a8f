"""Whole searches, read in a real browser."""

import hashlib
import json
import shutil
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from astropy.table import Table

import skysift
from skysift_demo.spectra import simulate_spectra, write_lamost_files
from toy_stars import FIRST_ID, toy_recipe, toy_stars

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
NAMES = ["<script>", "<script>window.ran = 1</script>", '"><img src=x onerror="window.ran = 1">']


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH to read the page with")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def read(browser):
    """Opens a folder's page, which must ask for nothing else, raise no error and draw every figure."""
    contexts, faults = [], []

    def open_page(folder, **options):
        contexts.append(browser.new_context(offline=True, **options))
        page, url = contexts[-1].new_page(), (folder / "report.html").as_uri()
        page.on("request", lambda request: request.url == url or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.goto(url)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert figures(page) == {path.stem for path in (folder / "figures").glob("*.pdf")}
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def photometry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photometry")
    toy_stars(1500, seed=1).write(folder / "labelled.fits")
    pool = toy_stars(400, seed=2)
    pool["id"] = pool["id"].astype("U60")
    pool["id"][[0, 5, 10]] = NAMES
    pool["u"][[0, 5, 10]] = pool["g"][[0, 5, 10]] + 0.3
    pool["ra"][0], pool["dec"][0] = 10.5, 41.25
    pool.write(folder / "pool.ecsv")
    recipe = toy_recipe(folder / "labelled.fits", select={"purity": 0.8})
    skysift.run(recipe, folder, pool=folder / "pool.ecsv")
    return folder


def figures(page):
    return set(page.locator("figure").evaluate_all("all => all.map(figure => figure.id)"))


def column(page, heading):
    at = page.locator("#candidates th").all_text_contents().index(heading)
    return page.locator(f"#candidates td:nth-child({at + 1})").all_text_contents()


def answers(page):
    return page.locator(".tile strong").all_text_contents()


def test_the_page_leads_with_the_answer_and_ends_with_its_provenance(read, photometry):
    page, catalogue = read(photometry), Table.read(photometry / "candidates.fits")
    selection = json.loads((photometry / "metrics.json").read_text())["selection"]
    count, purity, _ = answers(page)
    assert (count, purity) == (str(len(catalogue)), f"{selection['purity']['value']:.0%}")
    assert selection["statement"][0] in page.inner_text("#answer")
    assert column(page, "Id") == list(catalogue["id"])
    drawn = {
        "precision-recall",
        "calibration",
        "confusion",
        "completeness",
        "tsne",
        "colour-magnitude",
        "sky",
    }
    assert figures(page) == drawn
    ending = page.inner_text("section:last-of-type")
    for name in ("labelled.fits", "pool.ecsv"):
        assert hashlib.sha256((photometry / name).read_bytes()).hexdigest() in ending
    assert (photometry / "recipe.toml").read_text().strip().replace(f"{photometry}/", "") in ending
    assert f"skysift-core {skysift.__version__}" in ending
    assert skysift.installed().find("model", "logistic").record.citation in ending


def test_the_page_names_no_folder_of_the_users(photometry):
    assert str(photometry.parent) not in (photometry / "report.html").read_text()


def test_a_rerun_removes_its_own_stale_figures_and_no_others(photometry, tmp_path):
    figures = shutil.copytree(photometry / "figures", tmp_path / "figures")
    shutil.copy(figures / "sky.pdf", figures / "sky-for-the-paper.pdf")
    (figures / "calibration.pdf").write_bytes(b"%PDF, redrawn by hand")
    stars, pool = toy_stars(200, seed=1), toy_stars(50, seed=2)
    del stars["ra", "dec"], pool["ra", "dec"]
    skysift.run(toy_recipe(stars, "lightgbm", {"target": "teff"}), tmp_path, pool=pool)
    drawn = {"predicted-true", "error", "tsne", "colour-magnitude"}
    assert {path.stem for path in figures.iterdir()} == drawn | {"sky-for-the-paper", "calibration"}


def test_a_star_named_script_is_shown_as_text(read, photometry):
    # Without the page's own content policy, which would hide a fault in the escaping.
    page = read(photometry, bypass_csp=True)
    assert set(NAMES) <= set(column(page, "Id"))
    assert page.evaluate("[window.ran ?? null, document.scripts.length]") == [None, 1]


def test_a_click_sorts_by_number_and_keeps_long_ids_apart(read, photometry):
    page = read(photometry)
    page.click("#candidates button:text-is('RA')")
    ascending = [float(ra) for ra in column(page, "RA")]
    assert ascending == sorted(ascending)
    page.click("#candidates button:text-is('RA')")
    assert [float(ra) for ra in column(page, "RA")] == ascending[::-1]
    page.click("#candidates button:text-is('Id')")
    ids = [int(id) for id in column(page, "Id") if id.isdigit()]
    assert ids == sorted(ids)
    assert min(ids) > FIRST_ID


def test_links_name_the_stars_position(read, photometry):
    page = read(photometry)
    links = page.locator("#candidates tbody tr").nth(column(page, "Id").index("<script>")).locator("a")
    simbad, aladin = (urlsplit(link.get_attribute("href")) for link in links.all())
    assert (simbad.hostname, aladin.hostname) == ("simbad.cds.unistra.fr", "aladin.cds.unistra.fr")
    assert parse_qs(simbad.query)["Coord"] == parse_qs(aladin.query)["target"] == ["10.500000 +41.250000"]


def test_an_empty_list_claims_nothing(read, tmp_path):
    recipe = toy_recipe(toy_stars(60, seed=1, separation=0), select={"purity": 0.99})
    skysift.run(recipe, tmp_path, pool=toy_stars(50, seed=2, separation=0))
    page = read(tmp_path)
    assert answers(page) == ["0", "Not stated", "Not stated"]
    assert "No star is listed" in page.inner_text("#candidates")


def test_many_classes_with_awkward_names(read, tmp_path):
    stars = toy_stars(350, seed=1)
    stars["kind"] = np.resize([r"$\broken{$", "_red", "<b>", "白色矮星", "e", "f", "g" * 50], len(stars))
    recipe = toy_recipe(stars, answer={"label": "kind"}, select={"top": 10})
    skysift.run(recipe, tmp_path, pool=toy_stars(50, seed=2))
    page = read(tmp_path)
    assert set(column(page, "Class")) <= set(stars["kind"])
    assert {"confusion", "calibration"} <= figures(page)


class Scaled(skysift.Metric):
    by: int = 1

    def measure(self, predictions):
        return self.by * predictions.y.mean()


def test_a_metric_with_options_and_a_models_remarks_are_shown(tmp_path, monkeypatch):
    registry = skysift.installed()
    entry = skysift.Entry("metric", "core", skysift.Record("scaled", "A share", f"{__name__}:Scaled"))
    monkeypatch.setattr(registry, "entries", [*registry.entries, entry])
    monkeypatch.setattr(skysift.Model, "remarks", lambda _: ["Chose <two> trees."])
    recipe = toy_recipe(toy_stars(60), evaluate={"metrics": [{"use": "scaled", "by": 2}]})
    skysift.run(recipe, tmp_path, pool=toy_stars(20, seed=2))
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("scaled(by=2)", "A share", "Chose &lt;two&gt; trees."))


def test_a_regression_without_positions(read, tmp_path):
    stars, pool = toy_stars(200, seed=1), toy_stars(50, seed=2)
    del stars["ra", "dec"], pool["ra", "dec"]
    found = skysift.run(toy_recipe(stars, "lightgbm", {"target": "teff"}), tmp_path, pool=pool)
    page = read(tmp_path)
    assert answers(page)[0] == "50"
    assert float(answers(page)[1]) == pytest.approx(found.meta["metrics"]["mae"]["value"], rel=0.01)
    assert figures(page) == {"predicted-true", "error", "tsne", "colour-magnitude"}
    assert page.locator("#candidates a").count() == 0


def test_spectra_show_the_planted_line_below_a_normal_stars(read, tmp_path):
    rich = np.arange(120) % 4 == 0
    labelled, pool = simulate_spectra(0.5 * rich, seed=1), simulate_spectra(0.5 * rich[:20], seed=2)
    write_lamost_files(labelled, tmp_path / "labelled")
    write_lamost_files(pool, tmp_path / "pool")
    parameters = {name: labelled.columns[name] for name in ("teff", "logg")}
    Table({"obsid": labelled.id.to_numpy(), "rich": rich, **parameters}).write(tmp_path / "labels.csv")
    settings = {"data.catalogue": tmp_path / "labels.csv", "data.label": "rich", "select.top": 5}
    skysift.run(
        "barium-stars", tmp_path, data=tmp_path / "labelled", pool=tmp_path / "pool", settings=settings
    )
    page = read(tmp_path)
    assert {"line-windows", "teff-logg", "completeness"} <= figures(page)
    assert page.locator("#candidates th").all_text_contents()[3:6] == [
        "Ba II 4554",
        "Ba II 4934",
        "Ba II 6496",
    ]
    for sketch in page.locator("#candidates .sketch").all()[::3]:
        normal, found = (
            np.array(
                [point.split() for point in path.get_attribute("d")[1:].replace("M", "L").split("L")], float
            )
            for path in sketch.locator("path").all()
        )
        # Down the page is deeper: the gap is widest at the middle of the 96 units across.
        gap = found[:, 1] - np.interp(found[:, 0], *normal.T)
        assert found[gap.argmax(), 0] == pytest.approx(48, abs=6)

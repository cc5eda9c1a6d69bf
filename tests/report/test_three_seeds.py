"""The pages of a run like the paper's, from made-up states: two architectures with three seeds each, and a control."""

import itertools
import re
from dataclasses import replace

import bundles
import matplotlib
import numpy as np
import pages
import pandas as pd
import pytest
import toy
from playwright.sync_api import expect

from nmt_neighbors.analysis.index import Role
from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.cli import main
from nmt_neighbors.explore import page as explorer
from nmt_neighbors.report import curves, drawing, examples, findings, page
from nmt_neighbors.report.background import Background
from nmt_neighbors.report.study import Study

ROLES = {
    "lstm": Role("lstm"),
    "transformer": Role("transformer"),
    "at-0": Role(control_of="transformer", untrained=True),
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder, given = tmp_path_factory.mktemp("seeds"), []
    runs = [*itertools.product(("lstm", "transformer"), (1, 2, 3)), ("at-0", 1)]
    for number, (system, seed) in enumerate(runs):
        says = {"seed": seed, "direction": "en-de"} | (
            {"parts": {"forward": [0, 8], "backward": [8, 16]}} if system == "lstm" else {}
        )
        given.append(
            bundles.write(
                folder / f"{system}{seed}", bundles.text(120), number, split=True, system=system, layer=2, says=says
            )
        )
    options = ["--lang", "en", "--lexicon", toy.wordnet(folder / "wordnet.xml"), "--k", "5"]
    with pytest.MonkeyPatch.context() as patch:  # only the workflow knows the systems' roles
        patch.setattr(page, "write", lambda *_: None)
        assert main(["analyze", *map(str, given), *options, "--out", str(folder / "out")]) == 0
    replace(Analysis(folder / "out").index, roles=ROLES).write(folder / "out")
    page.write(Analysis(folder / "out"), Background(), folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def study(out):
    return Study(Analysis(out), Background())


def test_the_report(out, tmp_path):
    pages.check_report(out, like_the_paper=True)
    pages.check_exports(out, tmp_path)
    assert (
        not pd.read_csv(out / "tables/claims.tsv", sep="\t").query("seeds == 3")["reason"].str.contains("needs 3").any()
    )
    assert pd.read_csv(out / "tables/table4.tsv", sep="\t").query("view == 'paper'")["recall %"].tolist() == [38, 31]
    assert "Between two seeds of lstm, the same rule lists 0 of" in (out / "report.html").read_text()


def test_a_finding_has_each_systems_own_chance_and_control_and_says_when_it_is_below(study):
    rows = study.averaged.query("metric == 'embedding' and view == 'other' and group == 'all' and pos == 'ALL'")
    for system, numbers in {
        "lstm": (0.1, 0.2, 0.3, 0.4),
        "transformer": (0.6, 0.7, 0.8, 0.5),
        "at-0": (0.5, 0.69, 0.8, 0.2),
    }.items():
        study.averaged.loc[rows.index[rows["system"] == system], ["ci_low", "mean", "ci_high", "chance_matched"]] = (
            numbers
        )
    (said,) = (str(each) for each in findings.of(study) if "nearest embeddings" in each.conclusion)
    assert "more often than by matched chance in transformer; less often than by matched chance in lstm." in said
    assert "Training is not shown to raise that in transformer." in said
    assert "70.0% for transformer ([60.0, 80.0], matched chance 50.0%, untrained 69.0%)" in said
    assert "20.0% for lstm ([10.0, 30.0], matched chance 40.0%)" in said


def test_figures_cut_off_no_curve_and_no_label_and_pile_up_none(study):
    sheets = [curves.concentration(study), examples.occurrences(study), examples.subtrees(study)]
    with matplotlib.rc_context(drawing.STYLE):
        panels = [figure for _, figure in drawing.single_panels(sheets[0])]
        for figure in [*panels, *(figure for sheet in sheets for figure in drawing.pages(sheet))]:
            figure.draw_without_rendering()
            for axes in figure.axes:
                boxes = [text.get_window_extent().shrunk(1, 0.8) for text in axes.texts]
                assert all(box.count_overlaps(boxes) == 1 for box in boxes)
                if axes.axison:
                    low, high = axes.get_ylim()
                    assert all(
                        low <= np.nanmin(line.get_ydata()) and np.nanmax(line.get_ydata()) <= high
                        for line in axes.lines
                    )
                    assert axes.get_ylabel() and axes.yaxis.label.get_window_extent().x0 >= 0
                    assert "matched chance" in [line.get_label() for line in axes.lines]


QUERIES = ["word=sees&view=other", "word=teacher&view=other&leftPiece=1", "word=dog&view=all"]


def test_every_neighbour_in_the_file_becomes_the_query_or_was_marked(out, tmp_path):
    pages.check_explorer(out / "explorer.html")
    explorer.write(Analysis(out), tmp_path / "small.html", (out / "explorer.html").stat().st_size * 3 // 4)
    with pages.opened(tmp_path / "small.html") as tab:
        start = tab.locator("#words button").first.inner_text()
        assert not pages.click_every_neighbor(tab, f"word={start}&view=other")[1]
        opened, marked = zip(*(pages.click_every_neighbor(tab, query) for query in QUERIES), strict=True)
        assert any(opened) and any(marked)


def test_every_served_neighbour_becomes_the_query(out):
    with pages.served(out) as address, pages.opened(address) as tab:
        opened, marked = zip(*(pages.click_every_neighbor(tab, query) for query in QUERIES), strict=True)
        words = {word for sentence in bundles.text(120) for word in sentence}
        later_pieces = [token for tokens in opened for token in tokens if token not in words and "@@" not in token]
        assert later_pieces and not any(marked)

        tab.goto(f"{address}#word=the")
        total = int(re.match(r"\d+", tab.locator("#count", has_text="occurrences").inner_text())[0])
        tab.get_by_role("button", name="come later").click()
        expect(tab.locator("#occurrences button[aria-pressed]")).to_have_count(total)
        assert 200 < total <= 400


def test_reading_a_list_changes_nothing_and_a_faulty_link_is_named(out):
    with pages.opened(out / "explorer.html") as tab:
        tab.set_viewport_size({"width": 1280, "height": 500})
        tab.goto(f"{tab.url}#word=dog&left=gone&rightLayer=7&view=across&at=9999.1&text=fr")
        tab.reload()
        query = pages.query_of(tab)
        for fault in ("lacks the system gone", "has no layer 7", "no view “across”", "at 9999.1", "no text in “fr”"):
            expect(tab.locator("#absent")).to_contain_text(fault)
        tab.evaluate("addEventListener('scrollend', () => { window.hasScrolled = scrollY > 0; })")
        tab.keyboard.press("ArrowDown")
        tab.wait_for_function("window.hasScrolled")  # a scroll that is still gliding would undo the one below
        assert pages.query_of(tab) == query

        tab.locator("#left .neighbor a[tabindex='0']").last.focus()
        for _ in range(3):
            tab.keyboard.press("Shift+Tab")
            tab.wait_for_function(
                "document.activeElement.getBoundingClientRect().top >= document.querySelector('#left "
                "header').getBoundingClientRect().bottom"
            )

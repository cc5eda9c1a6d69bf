"""The pages for models that users bring."""

import shutil
from collections import Counter

import bundles
import families
import matplotlib.text
import pages
import pandas as pd
import pytest
import toy
import yaml
from project import Project, jobs_in

from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.cli import main
from nmt_neighbors.report import cells, drawing, latex, trends
from nmt_neighbors.report.background import Background
from nmt_neighbors.report.study import Study


@pytest.fixture(scope="module")
def two_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    (folder / "text.en").write_text("\n".join(english for english, _ in toy.pairs(120)))
    systems = {"t5": {"huggingface": "google-t5/t5-small", "layers": [0, 3, 6]}}
    systems["tiny"] = {"huggingface": str(families.tiny("m2m", folder / "tiny")), "layers": "all"}
    config = {"name": "two", "directions": ["en"], "corpus": {"heldout": {"files": {"en": "text.en"}}}}
    project = Project(
        folder,
        config
        | {"states": {"unit": "token"}, "systems": systems, "lexicons": {"en": toy.wordnet(folder / "wordnet.xml")}},
    )
    project.run()
    return project.out


@pytest.fixture(scope="module")
def one_bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    bundle = bundles.write(folder / "bundle", bundles.text(), system="<i>&_%" + "long" * 30 + "日本")
    assert (
        main(
            [
                "analyze",
                str(bundle),
                *["--lang", "en", "--lexicon", "none", "--parser", "none", "--min-count", "3", "--out"],
                str(folder / "out"),
            ]
        )
        == 0
    )
    return folder / "out"


@pytest.mark.parametrize("name", ["two_models", "one_bundle"])
def test_the_pages(request, name, tmp_path):
    folder = request.getfixturevalue(name)
    pages.check_report(folder, like_the_paper=False)
    pages.check_exports(folder, tmp_path)
    pages.check_explorer(folder / "explorer.html")
    assert not (folder / "tables/claims.tsv").exists() and "<i>&" not in (folder / "report.html").read_text()


def test_the_findings_quote_the_tables_and_the_provenance_names_its_sources(two_models):
    metrics, page = pd.read_csv(two_models / "metrics.tsv", sep="\t"), (two_models / "report.html").read_text()
    cell = "layer == 6 and group == 'all' and pos == 'ALL' and view == 'other' and metric == 'embedding'"
    findings = (two_models / "tables/findings.txt").read_text()
    assert f"{100 * metrics.query(cell)['mean'].item():.1f}% for t5" in findings and "get no verdict" in findings
    for fact in (
        "google-t5/t5-small",
        "your own: text.en",
        "wordnet.xml",
        "snakemake --configfile",
        "Ghader and Christof",
    ):
        assert fact in page


def test_the_headlines_are_syntax_in_other_sentences_and_meaning_over_content_words(two_models):
    rows = pd.read_csv(two_models / "metrics.tsv", sep="\t").query(
        "system == 't5' and view == 'other' and pos == 'ALL'"
    )
    overview, best = (pd.read_csv(two_models / f"tables/{name}.tsv", sep="\t") for name in ("overview", "best_layers"))
    overview, best = (each.query("system == 't5' and view == 'other'") for each in (overview, best))
    with matplotlib.rc_context(drawing.STYLE):
        (figure,) = drawing.pages(trends.by_layer(Study(Analysis(two_models), Background())))
    for metric, group, column, panel in [
        ("wordnet", "content_word", "content words: WordNet %", 1),
        ("wordnet_related", "content_word", "content words: of it related %", 2),
        ("other_sentence_precision", "all", "PARSEVAL in other sentences %", 3),
    ]:
        means = (
            100 * rows.query(f"metric == '{metric}' and group == '{group}' and value != 0").set_index("layer")["mean"]
        )
        assert overview[column].tolist() == pytest.approx(means.tolist())
        assert list(figure.axes[panel].lines[0].get_ydata()) == pytest.approx(means.tolist())
        assert (
            f"{means[6]:.1f}% {'with the' if metric == 'wordnet' else 'for t5'}"
            in (two_models / "tables/findings.txt").read_text()
        )
    assert str(best["PARSEVAL in other sentences"].item()).split()[0] == str(means.idxmax())
    assert (two_models / "figures/panels/layers.4-parseval-precision-view-other.pdf").exists()


def test_by_default_models_with_different_tokens_are_compared_by_word(two_models, tmp_path):
    assert pd.read_csv(two_models / "differences.tsv", sep="\t")["verdict"].isna().all()
    folder = two_models.parents[1]
    project = Project(folder, yaml.safe_load((folder / "experiment.yaml").read_text())).copy(tmp_path / "copy")
    del project.config["states"]
    jobs = jobs_in(project.run("--", "results/two/metrics.tsv"))
    assert (jobs["pool"], jobs["encode"]) == (2, 0) and project.table("differences.tsv")["verdict"].notna().all()
    assert project.table("metrics.tsv")["signature"].str.contains("unit:word").all()
    project.config["states"] = {"unit": "word"}
    assert not project.planned("--", "results/two/metrics.tsv")


@pytest.mark.slow
def test_with_the_same_tokens_the_unit_is_the_token_again_and_a_third_model_repeats_nothing(two_models, tmp_path):
    folder = two_models.parents[1]
    project = Project(folder, yaml.safe_load((folder / "experiment.yaml").read_text())).copy(tmp_path / "copy")
    project.config["states"] = {"unit": "auto"}
    project.run("--", "results/two/metrics.tsv")
    for name in ("t5", "third"):
        project.config["systems"][name] = {"huggingface": str(shutil.copytree(folder / "tiny", tmp_path / name))}
        shutil.rmtree(project.folder / ".snakemake")
        jobs = jobs_in(project.run("--", "results/two/metrics.tsv"))
    assert jobs == Counter(encode=1, search=1, measure=1, metrics=1)
    assert not project.table("metrics.tsv")["signature"].str.contains("unit:word").any()


def test_each_system_has_its_own_chance_lines_and_no_label_is_small(two_models):
    study = Study(Analysis(two_models), Background())
    with matplotlib.rc_context(drawing.STYLE):
        (figure,) = drawing.pages(trends.by_layer(study))
    lines = [line for line in figure.axes[3].lines if line.get_label() == "matched chance"]
    rows = study.averaged.query(
        "metric == 'other_sentence_precision' and view == 'other' and group == 'all' and pos == 'ALL'"
    )
    expected = [(100 * own["chance_matched"]).tolist() for _, own in rows.groupby("system", sort=False)]
    assert [list(line.get_ydata()) for line in lines] == expected and expected[0][0] != expected[1][0]
    assert min(text.get_fontsize() for text in figure.findobj(matplotlib.text.Text)) >= 8


def test_many_rows_of_panels_go_on_in_further_pages():
    sheet = drawing.Sheet([[drawing.Panel("a", lambda axes: None)] * 2] * 9)
    assert [len(figure.axes) for figure in drawing.pages(sheet)] == [8, 8, 2]


def test_a_table_of_many_columns_fits_and_keeps_text_as_text(tmp_path):
    columns = {"a_b": ["[x] 5% & \\input{y} --", "W" * 90]}
    for number in range(30):
        columns |= cells.with_interval(f"group {number // 4}: σ² {number}", [100.0, 1], [-100.04, 0], [100.26, 2])
    files = list(latex.of(cells.lay_out(pd.DataFrame(columns))))
    written = "".join(files)
    assert r"{[}x] 5\% \&" in written and r"\textbackslash{}input\{y\}" in written and "-{}-" in written
    assert written.count("{[}$-$100.0, 100.3]") == 30
    for number, text in enumerate(files):
        (tmp_path / f"table{number}.tex").write_text(text)
    pages.check_latex(sorted(tmp_path.glob("table*.tex")), tmp_path)


def test_a_long_table_in_any_script_goes_on_in_further_files_and_loses_no_row(tmp_path):
    words = ["援助协调机构称赞欧盟" * 3, "Сотрудничество между странами", "WMW" * 9, "ภาษาไทย", "m" * 700]
    frame = pd.DataFrame({"system": "語" * 40, "token": words * 16, "Ωμέγα: значение": [1000.5 + n for n in range(80)]})
    written = latex.of(cells.lay_out(frame, ["system"]))
    assert len(written) > 3 and all("".join(written).count(f"{1000.5 + n}") == 1 for n in range(80))
    for number, page in enumerate(written):
        (tmp_path / f"{number}.tex").write_text(page)
    pages.check_latex(sorted(tmp_path.glob("*.tex")), tmp_path)


def test_blocks_of_a_wide_table_repeat_what_names_a_row_and_no_result():
    results = {f"metric {number}": ["0 (1, 2, 3, 4, 5, 6)", "1", "2", "3"] for number in range(12)}
    frame = pd.DataFrame({"system": ["a", "a", "b", "b"], "kind": "x", "view": ["all", "other"] * 2, **results})
    blocks = [[column.name for column in block] for block in cells.lay_out(frame, ["system"]).blocks]
    assert len(blocks) > 1 and all(names[:2] == ["kind", "view"] for names in blocks)
    assert [name for names in blocks for name in names[2:]] == list(results)


@pytest.mark.slow
def test_the_explorers_main_path_in_firefox(two_models):
    """`micromamba create -p DIR -c conda-forge firefox geckodriver`, with DIR/bin on the PATH."""
    import firefox

    with firefox.opened(pages.needs("geckodriver"), (two_models / "explorer.html").as_uri()) as window:
        window.type("#search", "dog")
        window.wait_for("#left .query mark", "dog")
        window.click("#view option[value=other]")
        word = window.wait_until_not("#left .neighbor mark", "dog")
        window.click("#trees")
        window.click("#left .neighbor mark")
        window.wait_until_not("#left .query mark", "dog")
        assert window.run("return document.getElementById('search').value") == word.lower()
        for step in ("back", "back", "refresh"):
            window.call(step)
        window.wait_for("#left .query mark", "dog")
        assert window.run("return [trees.checked, view.value, document.body.className]") == [True, "other", ""]

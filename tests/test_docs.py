"""The manual's links, and the configs that it shows."""

import re

import pytest
import yaml
from project import ROOT

from nmt_neighbors.config.load import load

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose_of(page):
    return FENCED.sub("", page.read_text())


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\(([^)]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_every_page():
    contents = PAGES[0].read_text().split("## The manual")[1]
    assert set(re.findall(r"\(docs/([\w-]+\.md)\)", contents)) == {page.name for page in PAGES[2:]}


def test_every_whole_config_that_is_shown_is_valid():
    blocks = [block for page in PAGES for kind, block in FENCED.findall(page.read_text()) if kind == "yaml"]
    whole = [config for config in map(yaml.safe_load, blocks) if "name" in config or "extends" in config]
    assert len(whole) >= 8
    for config in whole:
        assert load([config]).systems

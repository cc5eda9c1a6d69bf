"""What every report and explorer must do, whatever it is of. It is checked in Chromium, on paper and in LaTeX."""

import contextlib
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

NARROW = {"width": 390, "height": 800}


def needs(*programs):
    found = next(filter(None, map(shutil.which, programs)), None)
    return found or pytest.skip(f"{programs[0]} is not on the PATH")


@contextlib.contextmanager
def opened(page):
    """A file may make no request, and a served page none but to its server. Neither may log an error."""
    address, faults, requests = page.as_uri() if isinstance(page, Path) else page, [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needs("chromium", "chromium-browser", "google-chrome"))
        tab = browser.new_page(viewport={"width": 1280, "height": 900})
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("pageerror", faults.append)
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(address)
        yield tab
    assert not faults and all(url.startswith(("data:", "blob:", address)) for url in requests)


@contextlib.contextmanager
def served(results):
    command = [Path(sys.executable).with_name("nmt-neighbors"), "explore", results]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def scrolls_sideways(tab):
    return tab.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def _check_print(tab, folder):
    """Every number of every table is on the A4 pages, at its full size."""
    numbers = Counter(re.findall(r"\d+\.\d+", " ".join(tab.locator("td.number").all_text_contents())))
    headers = set(" ".join(tab.locator("th[scope=col]").all_text_contents()).split())
    printed = tab.pdf(format="A4")
    text = subprocess.check_output([needs("pdftotext"), "-raw", "-", "-"], input=printed).decode()
    assert not numbers - Counter(re.findall(r"\d+\.\d+", text))
    assert all(word in "".join(text.split()) for word in [*headers, "Python", "processor", "Ghader", "numpy"])
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 710, "height": 1000})  # A4 less its margins
    assert not scrolls_sideways(tab)
    # Each page that has a figure has its title too, and the first such page has its caption.
    sheets = ["".join(sheet.split()) for sheet in text.split("\f")]
    listed = subprocess.check_output([needs("pdfimages"), "-list", "-"], input=printed).decode()
    on_sheets = [sheets[int(number) - 1] for number in re.findall(r"(?m)^ *(\d+) +\d+ image", listed)]
    for figure, sheet in zip(tab.locator("figure").all(), on_sheets, strict=True):
        words = "".join(" ".join(figure.locator("h3, figcaption").all_text_contents()).split())
        assert words[:25] in sheet and words[-12:] in sheet, words


def _check_links(tab, folder):
    """Every link leads somewhere, every export has one, and a finding's number leads to the row that holds it."""
    links = set(tab.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))"))
    ids = tab.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
    assert len(ids) == len(set(ids)) and {link[1:] for link in links if link[0] == "#"} <= set(ids)
    assert all((folder / link.partition("#")[0]).is_file() for link in links if link[0] != "#")
    exports = {str(path.relative_to(folder)) for name in ("tables", "figures") for path in (folder / name).rglob("*.*")}
    assert not exports - links
    for link in tab.locator("#findings .figures a", has_text="%").all():
        row = tab.locator(f"tr[id='{link.get_attribute('href')[1:]}']")
        assert f"{float(link.inner_text()[:-1]):.1f}" in row.text_content()
    link.click()
    expect(row).to_be_in_viewport()


def _check_row_labels(tab, is_wide):
    """In a narrow window, a table that is scrolled to its end still says what each row is."""
    tab.goto(f"{tab.url.partition('#')[0]}#overview")
    box = tab.locator("#overview .scroll").first
    box.evaluate("box => { box.scrollLeft = 10000; }")
    left = box.bounding_box()["x"]
    labels = box.locator("tbody th span").first, box.locator("tbody tr[id]").first.locator("[data-key]")
    assert labels[1].count() and (box.evaluate("box => box.scrollLeft") > 0 or not is_wide)
    assert all(label.bounding_box()["x"] >= left - 1 for label in [labels[0], *labels[1].all()])


def check_report(folder, like_the_paper):
    with opened(folder / "report.html") as tab:
        assert tab.locator("#findings li").first.bounding_box()["y"] < 450
        assert tab.evaluate("document.body.scrollHeight") < 14_000
        text = tab.locator("main").text_content().partition("How to cite")[0]
        for sign in (r"\(Table \d\)", "σ²", "paper's formula", "paper's claims", "cannot be compared with these"):
            assert bool(re.search(sign, text)) == like_the_paper, sign
        assert all(claim.locator("a[href^='#sides-']").count() for claim in tab.locator(".claim").all())
        _check_links(tab, folder)
        tab.click("nav a[href='#overview']")
        header = tab.locator("#overview thead").first
        before = header.bounding_box()["y"]
        tab.locator("#overview .scroll").first.evaluate("box => { box.style.maxHeight = '90px'; box.scrollTop = 40; }")
        assert header.bounding_box()["y"] == pytest.approx(before, abs=1)

        tab.set_viewport_size(NARROW)
        tab.reload()
        assert not scrolls_sideways(tab)
        assert all(
            box["x"] + box["width"] <= 390 for box in (cell.bounding_box() for cell in tab.locator(".verdict").all())
        )
        _check_row_labels(tab, is_wide=like_the_paper)
        _check_print(tab, folder)


def check_latex(paths, scratch):
    """Set each table or figure, with a caption, on a page of the ACL's: A4 with margins of 2.5 cm, in two columns."""
    floats = []
    for path in paths:
        content = rf"\input{{{path}}}" if path.suffix == ".tex" else rf"\includegraphics{{{path}}}"
        kind = "figure" if path.parent.name == "panels" else "figure*"
        caption = rf"\caption{{{'A caption that takes three lines. ' * 7}}}"
        floats.append(
            rf"\typeout{{FILE {path.name}}}\begin{{{kind}}}\centering{content}{caption}\end{{{kind}}}\clearpage"
        )
    packages = r"\usepackage[a4paper,margin=2.5cm,columnsep=0.6cm]{geometry}"
    packages += r"\usepackage{booktabs,graphicx}\usepackage[T1]{fontenc}"
    start = rf"\documentclass[11pt,twocolumn]{{article}}{packages}\begin{{document}}"
    (scratch / "all.tex").write_text("\n".join([start, *floats, r"\end{document}"]))
    command = [needs("pdflatex"), "-halt-on-error", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    logs = done.stdout.split("FILE ")[1:]
    assert len(logs) == len(paths)
    assert not [log[:400] for log in logs if re.search("Overfull|too large", log)]


def check_exports(folder, scratch):
    tables, figures = sorted(folder.glob("tables/*.tex")), sorted(folder.glob("figures/**/*.pdf"))
    assert len(tables) > 4 and any(path.parent.name == "panels" for path in figures)
    check_latex(tables + figures, scratch)


def query_of(tab, side="left"):
    tab.wait_for_function(f"document.querySelector('#{side} .query') && !document.querySelector('.side[aria-busy]')")
    return tab.inner_text(f"#{side} .query")


def walk(tab):
    """From the start page to a word, its next occurrence and a neighbour, and back."""
    expect(tab.locator("#start")).to_contain_text("state")
    tab.fill("#search", "dog")
    expect(tab.locator("#left .query mark")).to_have_text("dog")
    first, listed = query_of(tab), tab.locator("#occurrences button")
    tab.press("#search", "ArrowDown")
    expect(listed.nth(1)).to_have_attribute("aria-pressed", "true")
    tab.select_option("#view", "other")
    expect(tab.locator("#left .neighbor mark").first).not_to_have_text("dog")
    second, word = query_of(tab), tab.locator("#left .neighbor mark").first.inner_text()
    tab.uncheck("#trees")
    tab.locator("#left .neighbor .quiet").first.click()
    expect(tab.locator("#search")).to_have_value(word.lower())
    tab.go_back()
    tab.go_back()
    expect(tab.locator("#trees")).to_be_checked()
    tab.reload()
    expect(tab.locator("#left .query mark")).to_have_text("dog")
    assert query_of(tab) == second != first and tab.input_value("#view") == "other"


def _token_of(entry):
    """Its piece, its line, and its sentence up to its word."""
    before = entry.locator(".sentence").evaluate("it => it.innerHTML.split('<mark>')[0].replace(/<[^>]*>/g, '')")
    heading = entry.locator("span.quiet").first
    return heading.locator("code").inner_text(), heading.inner_text().split("line ")[-1], before


def click_every_neighbor(tab, address):
    """Each becomes the query or was marked, and Back leads to where one was. Return their tokens by outcome."""
    tab.goto(f"{tab.url.partition('#')[0]}#{address}")
    query, opened_tokens, marked = query_of(tab), [], []
    for number in range(tab.locator("#left .neighbor").count()):
        entry = tab.locator("#left .neighbor").nth(number)
        token, is_marked = _token_of(entry), entry.locator(".no-link").count()
        (marked if is_marked else opened_tokens).append(token[0])
        entry.locator("mark").scroll_into_view_if_needed()
        place = tab.evaluate("scrollY")
        entry.locator("span.quiet" if number % 2 else "mark").first.evaluate("it => it.click()")
        if not is_marked:
            query_of(tab)
            assert _token_of(tab.locator("#left .query")) == token and not tab.inner_text("#absent")
            tab.evaluate("new Promise(done => { addEventListener('popstate', done, {once: true}); history.back(); })")
        assert query_of(tab) == query
        tab.wait_for_function(f"Math.abs(scrollY - {place}) < 2")
    assert opened_tokens or marked
    return opened_tokens, marked


def check_explorer(path):
    with opened(path) as tab:
        walk(tab)
        assert tab.locator("#legend").bounding_box()["y"] < 400
        for entry in tab.locator(".neighbor").all():
            assert entry.locator(".reason, .unexplained").count()
        tab.set_viewport_size(NARROW | {"height": 500})
        tab.locator("#left .neighbor").last.scroll_into_view_if_needed()
        assert 0 <= tab.locator("#left .query").bounding_box()["y"] < 500 and not scrolls_sideways(tab)
        tab.fill("#search", "dogma")
        expect(tab.locator("#absent")).to_contain_text("does not occur in the analysed text")
        expect(tab.locator("#absent")).to_contain_text("nmt-neighbors explore")
        tab.get_by_role("button", name="dog", exact=True).click()
        expect(tab.locator("#left .query mark")).to_have_text("dog")

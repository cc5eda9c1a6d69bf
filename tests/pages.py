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


def check_report(folder, has_claims):
    with opened(folder / "report.html") as tab:
        opening = tab.locator("#queries").bounding_box()
        assert opening["y"] < 600 and tab.locator("#findings li").count()
        assert 0 < tab.locator("#layers img").bounding_box()["y"] - opening["y"] - opening["height"] < 150
        assert tab.evaluate("document.body.scrollHeight") < 11_000
        assert bool(tab.locator("#claims").count()) == has_claims and "it needs the paper's" not in tab.content()
        assert all(claim.locator("a[href='#sides']").count() for claim in tab.locator(".claim").all())
        for link in tab.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))"):
            assert tab.locator(link).count() == 1 if link[0] == "#" else (folder / link).is_file(), link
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
        _check_print(tab, folder)


def latex_widths(tables, scratch):
    """In points, in a document of 11 points."""
    boxes = "".join(rf"\sbox0{{\input{{{path}}}}}\typeout{{WIDTH \the\wd0}}\usebox0\newpage" + "\n" for path in tables)
    start = r"\documentclass[11pt]{article}\usepackage{booktabs}\usepackage[T1]{fontenc}\begin{document}"
    (scratch / "all.tex").write_text(f"{start}\n{boxes}\\end{{document}}")
    command = [needs("pdflatex"), "-halt-on-error", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return dict(zip(tables, map(float, re.findall(r"WIDTH ([\d.]+)pt", done.stdout)), strict=True))


def check_exports(folder, scratch):
    widths = latex_widths(sorted(folder.glob("tables/*.tex")), scratch)
    assert len(widths) > 4 and not {path.name: width for path, width in widths.items() if width > 455}
    figures = list(folder.glob("figures/**/*.pdf"))
    assert any(path.parent.name == "panels" for path in figures)
    for path in figures:
        width, height = map(float, re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", path.read_bytes()).groups())
        assert width <= (219 if path.parent.name == "panels" else 468) and height <= 612, path


def query_of(tab, side="left"):
    expect(tab.locator(".side[aria-busy]")).to_have_count(0)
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

import http.client
import json
from urllib.parse import urlencode, urlsplit

import bundles
import pages
import psutil
import pytest
from playwright.sync_api import expect

import nmt_neighbors
from nmt_neighbors.cli import main


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    options = ["--lang", "en", "--lexicon", "none", "--parser", "none", "--out", str(folder / "out")]
    assert main(["analyze", str(bundles.write(folder / "mine", bundles.text(), split=True)), *options]) == 0
    (folder / "private.tsv").write_text("private")
    (folder / "out/tables/link.tsv").symlink_to(folder / "private.tsv")
    with pages.served(folder / "out") as address:
        yield folder / "out", urlsplit(address).port, urlsplit(address).path.rstrip("/")


def get(site, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", site[1])
    connection.request("GET", site[2] + path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read()


def listing(site, **question):
    question = {"system": "mine/en/pretrained", "layer": -1, "view": "other"} | question
    status, body = get(site, f"/api/listing?{urlencode(question)}")
    return status, json.loads(body)


def test_it_listens_on_loopback_and_serves_nothing_outside_its_results(site):
    listening = [each.laddr for child in psutil.Process().children() for each in child.net_connections()]
    assert {address.ip for address in listening if address.port == site[1]} == {"127.0.0.1"}
    assert [get(site, path)[0] for path in ("/", "/report.html", "/tables/table2.tex", "/figures/layers.pdf")] == [
        200
    ] * 4
    for path in ("/../private.tsv", "/tables/../../private.tsv", "/tables/%2e%2e%2f%2e%2e%2fprivate.tsv", "/runs.json"):
        assert get(site, path)[0] == 404
    assert get(site, "/tables/link.tsv")[0] == 404 and get(site, "/", Host="elsewhere.example")[0] == 403


def test_its_lists_are_the_stored_ones(site):
    pairs = nmt_neighbors.load(site[0]).neighbors(view="other", word="dog")
    first = json.loads(get(site, "/api/occurrences?word=DOG")[1])["entries"][0]
    _, answer = listing(site, place=first["line"] << 24 | first["index"])
    stored = pairs[pairs["query"] == pairs["query"][0]]
    assert [near["cosine"] for near in answer["neighbors"]] == stored["cosine"].tolist()
    assert [" ".join(near["words"]) for near in answer["neighbors"]] == stored["neighbor_text"].tolist()


@pytest.mark.parametrize(
    "question, message",
    [
        ({"place": "x"}, "whole number"),
        ({"place": 0, "layer": 3}, "layer 3 is not"),
        ({"typed": "[a]"}, "has no model"),
    ],
)
def test_a_faulty_question_gets_its_reason(site, question, message):
    status, answer = listing(site, **question)
    assert status == 400 and message in answer["error"]


def test_nothing_opens_without_the_secret_of_the_printed_address(site):
    assert len(site[2]) > 32 and get(site, "")[0] == 302
    for secret in ("", site[2][:-1], "/%C3%A4", f"{site[2]}0"):
        for path in ("/", "/explorer.html", "/report.html", "/tables/table2.tsv", "/api/occurrences?word=dog"):
            status, body = get((*site[:2], secret), path)
            assert status == 403 and b"dog" not in body and site[2][1:].encode() not in body


def test_links_reloading_and_a_forwarded_port_keep_working(site):
    assert get(site, "/", Host="localhost:9999")[0] == 200  # as `ssh -L 9999:...` gives it
    with pages.opened(f"http://127.0.0.1:{site[1]}{site[2]}/") as tab:
        tab.fill("#search", "dog")
        tab.reload()
        assert "dog" in pages.query_of(tab)
        tab.click("a[href='report.html']")
        tab.click("a[href='explorer.html']")
        tab.fill("#search", "bird")
        expect(tab.locator("#left .query mark")).to_have_text("bird")

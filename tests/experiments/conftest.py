import base64
import re
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from pyarrow import parquet


@pytest.fixture
def sweep(cli, write, no_processes):
    def sweep(text, *options, out="out"):
        return cli("sweep", write("trial.toml", text), "--out", out, *options)

    return sweep


@pytest.fixture
def rows(folder):
    return lambda name="out/runs.parquet": parquet.read_table(folder / name).to_pylist()


@pytest.fixture
def start(folder):
    """Start a Python module as a process, which is killed when the test ends."""
    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.words, self.charts = [], [], {}
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join("".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        attributes = dict(attributes)
        assert attributes.get("src", attributes.get("href", "data:")).startswith("data:")
        if tag == "img":
            self.charts[attributes["alt"]] = ElementTree.fromstring(base64.b64decode(attributes["src"].split(",")[1]))
        if tag in ("td", "th", "div", "br"):
            self.words.append(" ")

    def handle_data(self, data):
        self.words.append(data)


@pytest.fixture
def report(cli, folder):
    def report():
        assert cli("report", "out").code == 0
        page = Page(folder / "out/report.html")
        assert not re.search(r"\b(nan|inf|Undefined)\b", page.text)
        return page

    return report

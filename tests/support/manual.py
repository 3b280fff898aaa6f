"""The pages of the manual, and the code and links in them."""

import re
import shlex
from dataclasses import dataclass

from tests.support.paths import ROOT

DOCS = ROOT / "docs"
# By their paths within docs/, such as "reference/mods". Those beside the README have bare names.
PAGES = {path.stem: path for path in sorted(ROOT.glob("*.md"))} | {
    path.relative_to(DOCS).with_suffix("").as_posix(): path for path in sorted(DOCS.rglob("*.md"))
}
FENCE = re.compile(r"^(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^ *```", re.MULTILINE | re.DOTALL)
SPAN = re.compile(r"`(?P<span>[^`]+)`")


@dataclass
class Block:
    language: str
    code: str

    @property
    def file(self):
        """The name in its first line, under which a reader would save it."""
        found = re.match(r"# (\w+\.(?:py|toml))\n", self.code)
        return found and found[1]

    def commands(self):
        """The words of each shell command in it."""
        for line in self.code.replace("\\\n", "").splitlines():
            for command in line.split("; "):
                if words := shlex.split(command.replace(".venv/bin/python -m ecosim", "ecosim"), comments=True):
                    yield words


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page):
    """In order: the fenced blocks, and as the language "inline" each command in a sentence or a table."""
    for found in re.finditer(f"{FENCE.pattern}|{SPAN.pattern}", text(page), FENCE.flags):
        if found["span"] is None:
            yield Block(found["language"], re.sub(f"(?m)^{found['indent']}", "", found["code"]))
        elif re.match(r"ecosim(\s|$)|(xvfb-run .*)?python (-m )?tools[/.]", found["span"]):
            yield Block("inline", found["span"].replace("\n", " "))


def example(file):
    """The last version of a file that the manual prints. Only one page may print a file of that name."""
    (code,) = {page: block.code for page in PAGES for block in blocks(page) if block.file == file}.values()
    return code


def links(page):
    prose = SPAN.sub("", FENCE.sub("", text(page)))
    return [link or picture for link, picture in re.findall(r'\]\(([^)]+)\)|src="([^"]+)"', prose)]


def anchors(path):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

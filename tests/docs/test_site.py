"""The manual builds as a site that needs no other host, and its API reference has the public API and no more."""

import importlib
import re
import subprocess
import sys
from urllib.parse import unquote

import pytest

import ecosim
from tests.support.manual import ROOT, text

pytest.importorskip("mkdocs")
griffe = pytest.importorskip("griffe")

API_PAGES = {
    "ecosim": "api",
    "ecosim.genetics": "api-genetics",
    "ecosim.kernels": "api-kernels",
    "ecosim.mazes": "api-mazes",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "warn" not in (done.stdout + done.stderr).lower(), done.stderr
    return folder


@pytest.fixture(scope="module")
def source():
    """The package as the API reference reads it, with the docstrings of constants too."""
    return griffe.load("ecosim", search_paths=[ROOT], resolve_aliases=True)


def documented(site, module):
    """The dotted names that have a heading on a module's page."""
    page = (site / "reference" / f"{API_PAGES[module]}.html").read_text(encoding="utf-8")
    return set(re.findall(r'<h\d id="(ecosim\.[\w.]+)"', page))


def members(site, name):
    return {each.rpartition(".")[2] for each in documented(site, "ecosim") if each.startswith(f"ecosim.{name}.")}


@pytest.mark.parametrize("module", API_PAGES)
def test_every_exported_name_has_a_docstring_and_is_in_the_reference(module, site, source):
    exported = {f"{module}.{name}" for name in importlib.import_module(module).__all__ if name != "__version__"}
    assert exported - documented(site, module) == set()
    assert {name for name in exported if not source[name.removeprefix("ecosim.")].docstring} == set()


def test_the_reference_has_just_those_members_that_the_guides_name(site):
    guides = "".join(text(f"reference/{page}") for page in ("mods", "systems", "system-classes"))
    app, world, ctx = (set(re.findall(rf"\b{owner}\.(\w+)", guides)) for owner in ("app", "world", "ctx"))
    assert members(site, "App") == app
    assert members(site, "World") == world | members(site, "System") & set(dir(ecosim.World))
    assert members(site, "Context") == ctx
    python = text("reference/python")
    named = set(re.findall(r"(?:\bsim\.|^\| `(?!sim\.))(\w+)", python, re.MULTILINE)) & set(dir(ecosim.load("forage")))
    assert members(site, "Simulation") == named


def test_all_that_a_page_loads_is_on_the_site(site):
    loaded = re.compile(r'<(?:img|script|link|iframe)\b[^>]*\b(?:src|href)="([^"]*)"|url\(["\']?(?!data:)([^)"\'?#]*)')
    files = [*site.rglob("*.css"), *(page for page in site.rglob("*.html") if page.name != "404.html")]
    wanted = {(file, "".join(url)) for file in files for url in loaded.findall(file.read_text(encoding="utf-8"))}
    assert any(url.endswith("worlds/pictures/forage.webp") for _, url in wanted)
    assert {url for file, url in wanted if not (file.parent / unquote(url)).is_file()} == set()


def test_a_link_to_a_source_file_leads_to_its_text(site):
    page = site / "recipes/infection.html"
    (link,) = re.findall(r'href="([^"]*disease[^"]*)"', page.read_text(encoding="utf-8"))
    assert "An infection passes between mates" in (page.parent / link).read_text(encoding="utf-8")

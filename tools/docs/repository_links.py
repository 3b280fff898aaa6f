"""A MkDocs hook that publishes whatever the manual links to outside docs/, such as source files and worlds' pictures.

A page gives such a link as a relative path, which works on GitHub and in an editor. On the site, the target appears
under repository/. A picture is copied there, and a Markdown file becomes a page. Any other file, or a folder of files,
becomes a page that shows the text. A link to a file that does not exist is left alone, for MkDocs to warn of.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
OUTSIDE = "repository/"
PICTURES = {".gif", ".png", ".svg", ".webp"}
# The path in a Markdown link or in an HTML `src`, without its anchor.
LINK = re.compile(r'(?:(?<=\]\()|(?<=src="))[\w./-]+(?=[)"#])')


def site_path(path: Path) -> str:
    """Where a file or folder of the repository is among the site's sources."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    suffix = "" if path.suffix in {".md", *PICTURES} else ".md"
    return f"{OUTSIDE}{path.relative_to(ROOT).as_posix()}{suffix}"


def link_target(source: Path, link: str) -> Path | None:
    target = (source.parent / link).resolve()
    return target if target.exists() and target.is_relative_to(ROOT) else None


def listing(path: Path) -> str:
    """A page that shows the text of a file, or of each file in a folder."""
    page = f"# `{path.relative_to(ROOT).as_posix()}`\n"
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.is_file() and file.suffix not in PICTURES:
            heading = "" if file == path else f"\n## `{file.name}`\n"
            page += f"{heading}\n````{file.suffix[1:]}\n{file.read_text(encoding='utf-8')}\n````\n"
    return page


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = [DOCS / file.src_uri for file in files.documentation_pages()]
    for page in pages:  # the list grows, since a Markdown file outside docs/ has links of its own
        for link in LINK.findall(page.read_text(encoding="utf-8")):
            target = link_target(page, link)
            if target is None or target.is_relative_to(DOCS) or site_path(target) in files.src_uris:
                continue
            is_copied = target.suffix in {".md", *PICTURES}
            file = File(site_path(target), None, config.site_dir, False, inclusion=InclusionLevel.NOT_IN_NAV)
            file.content_bytes = target.read_bytes() if is_copied else listing(target).encode()
            files.append(file)
            if target.suffix == ".md":
                pages.append(target)
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    uri = page.file.src_uri
    source = ROOT / uri.removeprefix(OUTSIDE) if uri.startswith(OUTSIDE) else DOCS / uri

    def on_site(link: re.Match[str]) -> str:
        target = link_target(source, link[0])
        return posixpath.relpath(site_path(target), posixpath.dirname(uri) or ".") if target else link[0]

    is_listing = not source.exists()
    return markdown if is_listing else LINK.sub(on_site, markdown)

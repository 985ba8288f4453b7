"""The site's source archive, installation instructions and citation footer."""

import os
import re
import tarfile
from collections.abc import Callable
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config

from ... import __version__
from ..utilities.text import Html, build_element
from .page import Page, parse_html
from .sources import PROJECT_ROOT

ARCHIVE_ROOT = f"telib-{__version__}"
ARCHIVE_NAME = f"{ARCHIVE_ROOT}.tar.gz"
_ARCHIVE_CONTENTS = (
    *("telib", "book", "tests", "scripts", "benchmarks"),
    *("pyproject.toml", "requirements.txt", "Makefile", "_config.yml", "_toc.yml"),
    *("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "CITATION.cff", "LICENSE"),
)


def write_archive(app: Sphinx, _error: Exception | None) -> None:
    """Write the project directory as a tarball that supports `pip install` and `make book`."""
    with tarfile.open(Path(app.outdir, ARCHIVE_NAME), "w:gz", compresslevel=3) as archive:
        for name in _ARCHIVE_CONTENTS:
            archive.add(PROJECT_ROOT / name, f"{ARCHIVE_ROOT}/{name}", filter=_sanitize_entry)


def _sanitize_entry(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Exclude hidden files and bytecode caches, and clear the owner of every other ``entry``."""
    if Path(entry.name).name.startswith((".", "__pycache__")):
        return None
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def add_install_step(page: Page) -> None:
    """Insert download links and `pip install` before the first papermill or telib command."""
    for block in page.body.select("div.highlight-bash"):
        command = re.search(r"^(papermill (\w+\.ipynb)|telib )", block.get_text(), re.MULTILINE)
        if command and block.pre:
            paths = [ARCHIVE_NAME]
            if notebook_name := command[2]:
                paths.append(f"_sources/book/{notebook_name}")
            links = [
                build_element("a", Path(path).name, href=page.root_url + path, download="")
                for path in paths
            ]
            instructions = build_element(
                "p",
                "Download ",
                Html(" and ".join(links)),
                ". Then run this in the same folder, in an environment with Python 3.15 or later. "
                "The first line installs telib, and is needed once.",
                class_="install",
            )
            block.insert_before(parse_html(instructions))
            block.pre.insert(0, f'pip install "./{ARCHIVE_NAME}[book]"\n')
            return


def build_footer(resolve_url: Callable[[str], str]) -> Html:
    link = build_element("a", "code, citation and licence", href=resolve_url("book/code"))
    return build_element("p", f"telib {__version__}: ", link)


def set_substitutions(_app: Sphinx, config: Config) -> None:
    """Define the MyST substitutions. ``repository`` is empty outside GitHub Actions."""
    repository_name = os.environ.get("GITHUB_REPOSITORY")
    server_url = os.environ.get("GITHUB_SERVER_URL") or "https://github.com"
    repository_url = f"{server_url}/{repository_name}" if repository_name else ""
    config.myst_substitutions = {
        "version": __version__,
        "archive": str(build_element("a", ARCHIVE_NAME, href=f"../{ARCHIVE_NAME}", download="")),
        "repository": repository_url,
        "year": config.copyright,
    }

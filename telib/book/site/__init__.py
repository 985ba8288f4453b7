"""The Sphinx extension that post-processes the notebooks for the site.

Only `make book` imports it.
"""

from typing import Any

from sphinx.application import Sphinx

from . import anchors, download, examples, mobile_figures, sliders, sources
from .page import Page


def setup(app: Sphinx) -> None:
    app.setup_extension("sphinx.ext.linkcode")
    app.config.linkcode_resolve = sources.resolve_source_link
    app.add_directive("source-files", sources.SourceFiles)
    app.connect("config-inited", download.set_substitutions)
    app.connect("autodoc-process-docstring", examples.add_imports)
    app.connect("doctree-read", anchors.register_anchors)
    app.connect("html-collect-pages", sources.generate_source_pages)
    app.connect("html-page-context", _rewrite_page, priority=900)
    app.connect("build-finished", download.write_archive)


def _rewrite_page(
    app: Sphinx, page_name: str, _template: str, context: dict[str, Any], _tree: Any
) -> None:
    # Jupyter Book registers its inline scripts twice, and the second `const` is a SyntaxError.
    scripts = {
        script.filename or script.attributes["body"]: script for script in context["script_files"]
    }
    context["script_files"][:] = scripts.values()
    context["theme_extra_footer"] = download.build_footer(context["pathto"])
    if "body" not in context:
        return
    page = Page.from_context(app, page_name, context)
    for summary in page.body.select("summary[aria-label]"):
        del summary["aria-label"]  # it overrides the element's text for screen readers
    sliders.add_scripts(app, page_name, page.cells)
    mobile_figures.add_mobile_images(page)
    sources.add_source_links(page)
    download.add_install_step(page)
    context["body"] = str(page.body)

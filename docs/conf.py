"""The site of the course and the manual. From the repository's root:

    sphinx-build -M html . site -c docs -W

The pages are written for GitHub and JupyterLab, so what only the site needs is added here.
"""

import importlib
import inspect
import re

from docutils import nodes
from latex2mathml.converter import convert
from sphinx import addnodes
from sphinx.util import logging

import bearing_tf
from bearing_tf.runtime import prepare_tensorflow

prepare_tensorflow()  # the API reference imports Keras

SOLUTIONS = "bearing_tf/course/solutions"

project = html_title = "bearing_tf"
release = bearing_tf.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "docs/index"
include_patterns = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", f"{SOLUTIONS}.md"]
include_patterns += ["docs/*.md", "notebooks/*.ipynb"]
exclude_patterns = [".*", "data", "site"]  # large folders, not worth a walk

nb_execution_mode = "off"
nb_merge_streams = True
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True  # as in Jupyter, $$ needs no blank line before it
myst_heading_anchors = 6
highlight_language = "none"
smartquotes_action = "D"  # only dashes: a prime in a docstring's formula is no apostrophe

autodoc_inherit_docstrings = False  # or Keras's own would be shown for `call` and `build`
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_use_ivar = True
add_module_names = False
maximum_signature_line_length = 60
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
templates_path = ["theme"]
html_static_path = ["theme/site.css"]
html_css_files = ["site.css"]
html_additional_pages = {"index": "redirect.html"}
html_math_renderer = "mathml"
html_show_search_summary = False  # a page that was opened as a file may not fetch other pages
html_copy_source = html_show_copyright = html_use_index = html_domain_indices = False


def with_reference(page):
    """Add the docstring of each name in the API page's tables, and link the name to it."""
    modules = {}

    def link(cell):
        links = []
        for dotted in re.findall(r"`([\w.*]+)`", cell[0]):
            path, _, name = dotted.rpartition(".")
            if path:  # a name without a module has that of the name before it
                module = importlib.import_module(f"bearing_tf.{path}")
            starred = [each for each in dir(module) if each.startswith(name[:-1])]
            names = starred if name.endswith("*") else [name]
            modules.setdefault(module, []).extend(names)
            links.append(f"[`{dotted}`]({module.__name__}.{names[0]})")
        return ", ".join(links)

    page = re.sub(r"(?<=^\| )`\w+\..*?(?= \|)", link, page, flags=re.MULTILINE)
    for module, names in modules.items():
        entries = "\n\n".join(entry(name, getattr(module, name)) for name in names)
        page += f"\n## `{module.__name__}`\n\n```{{eval-rst}}\n"
        page += f".. currentmodule:: {module.__name__}\n\n{entries}\n```\n"
    return page


def entry(name, public):
    if inspect.isclass(public):
        return f".. autoclass:: {name}\n   :members:"
    if callable(public):
        return f".. autofunction:: {name}"
    # A constant has no docstring, so show what it holds.
    holds = "Its keys are" if isinstance(public, dict) else "It holds"
    return f".. data:: {name}\n\n   {holds} {', '.join(f'``{each!r}``' for each in public)}."


def add_to_source(app, name, source):
    if name == "docs/api":
        source[0] = with_reference(source[0])
        app.env.note_reread()  # a docstring may have changed
    elif name == SOLUTIONS:  # reached by a link, but not stumbled on in the menu or a search
        source[0] = f"---\norphan: true\nno-search: true\n---\n{source[0]}"


def docstring_to_rst(app, what, name, public, options, lines):
    """The docstrings mark code as Markdown does, and mean `|` and `*` literally."""

    def rewrite(found):
        return f"``{found[1]}``\\ " if found[1] else f"\\{found[0]}"

    prose, marker, example = "\n".join(lines).partition(">>>")
    prose = re.sub(r"`([^`]+)`|[|*]", rewrite, prose)
    lines[:] = (prose + marker + example).split("\n")


def unlink_assignments(app, page):
    """Sphinx would publish a linked file, and the assignments hold their solutions."""
    for kind in (addnodes.download_reference, addnodes.pending_xref):
        for link in list(page.findall(kind)):
            if re.match(r"[./]*assignments(/|$)", link["reftarget"]):
                link.replace_self(link.children)


def to_mathml(node, tex, display):
    """Browsers draw MathML themselves, with no script to load."""
    tex = tex.replace("{aligned}", "{align*}").replace(r"\arg", r"\operatorname{arg}")
    mathml = convert(tex, display=display)
    # A function's name needs a space after it, which only an operator gets.
    mathml = re.sub(r"<mi>([a-z]{2,})</mi>", r'<mo lspace="0" rspace="0.17em">\1</mo>', mathml)
    if unknown := re.findall(r"\\[a-zA-Z]+", mathml):
        logging.getLogger(__name__).warning("Cannot draw %s", ", ".join(unknown), location=node)
    return mathml


def inline_formula(writer, node):
    writer.body.append(to_mathml(node, node.astext(), "inline"))
    raise nodes.SkipNode


def displayed_formula(writer, node):
    r"""Formulas that stand side by side, with `\qquad` between them, may wrap on a phone."""
    parts = node.astext().replace(r"\tag", r"\qquad\tag").split(r"\qquad")
    pairs = [("{", "}"), (r"\left", r"\right"), (r"\begin", r"\end")]
    if any(part.count(opens) != part.count(closes) for part in parts for opens, closes in pairs):
        parts = [node.astext()]
    drawn = (to_mathml(node, part, "block") for part in parts if part.strip())
    writer.body.append(f'<span class="formulas">{"".join(drawn)}</span>')
    raise nodes.SkipNode


def setup(app):
    app.connect("source-read", add_to_source)
    app.connect("autodoc-process-docstring", docstring_to_rst, priority=400)  # before Napoleon
    app.connect("doctree-read", unlink_assignments, priority=400)  # before files are collected
    app.add_html_math_renderer("mathml", (inline_formula, None), (displayed_formula, None))

"""Sphinx's settings. Its source is the project's root, so links work there and on the site."""

from importlib.metadata import version as installed

project, version = "linsep", installed("linsep")
release, html_title = version, f"linsep {version}"
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
root_doc = "docs/site/contents"
include_patterns = ["*.md", "docs/**"]
myst_heading_anchors = 3

html_theme = "furo"
html_extra_path = ["index.html"]
html_show_copyright = html_copy_source = False

default_role = "code"
autodoc_member_order = "groupwise"
autodoc_typehints = "none"
numpydoc_show_class_members = numpydoc_class_members_toctree = False
smartquotes = False  # a quoted value must stay one that can be typed
toc_object_entries_show_parents = "hide"
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator, _SetOutputMixin, _MetadataRequester",
    "exclude-members": "align, total, in_classes, set_params",
}
_RESULTS = "Evaluation", "Parts", "Separability", "Trials"


def is_left_out(app, kind, name, member, is_skipped, options):
    """scikit-learn's routing, and the fields, which each class lists under Attributes."""
    return is_skipped or name.endswith("_request") or not callable(member)


def signature(app, kind, name, member, options, arguments, result):
    """Users get results, and never make them."""
    return ("", None) if kind == "class" and name.endswith(_RESULTS) else None


def setup(app):
    app.connect("autodoc-skip-member", is_left_out)
    app.connect("autodoc-process-signature", signature, priority=1)

"""JATS, the XML format of journal articles, as HTML that the page parser reads."""

from lxml import etree

_HTML_TAGS = {
    "abstract": "section", "sec": "section", "app": "section", "boxed-text": "section",
    "list": "ul", "list-item": "li", "def-list": "dl", "term": "dt", "def": "dd",
    "italic": "i", "bold": "b", "monospace": "code", "preformat": "pre", "break": "br",
    "disp-quote": "blockquote", "disp-formula": "div", "fig": "div", "table-wrap": "div",
    "caption": "div", "table-wrap-foot": "div", "fn": "div", "supplementary-material": "div",
}  # fmt: skip
_SAME_IN_HTML = ("p", "sub", "sup", "table", "thead", "tbody", "tfoot", "tr", "th", "td")
# The abstract, the text, and the tables, figures and appendices that some journals put after it.
_PARTS = "front/article-meta/abstract | body | floats-group | back/app-group"
_LOWEST_HEADING = 6


def body_as_html(xml: bytes) -> str:
    """The article's text, without authors and references. Empty if it has only an abstract."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    article = etree.fromstring(xml, parser)
    if article.find("body") is None:
        return ""
    # A formula that has a MathML form repeats itself as a whole LaTeX document.
    for formula in article.xpath("//alternatives[*[local-name() = 'math']]/tex-math"):
        formula.clear(keep_tail=True)
    parts = article.xpath(_PARTS)
    renamed = [(each, _tag_of(each)) for part in parts for each in part.iter(etree.Element)]
    for element, tag in renamed:
        if element.tag == "label":
            element.tail = f" {element.tail or ''}"
        element.tag = tag
        element.attrib.pop("id", None)  # An id such as "sidebar1" would read as a page's furniture.
    etree.cleanup_namespaces(article)
    return "".join(etree.tostring(part, method="html", encoding="unicode") for part in parts)


def _tag_of(element: etree._Element) -> str:
    name, parent = etree.QName(element), element.getparent()
    assert parent is not None
    if name.namespace or name.localname in _SAME_IN_HTML:  # Only MathML has a namespace.
        return name.localname
    if name.localname == "title" and parent.tag != "caption":
        depth = len(list(element.iterancestors("sec", "abstract", "app")))
        return f"h{min(max(depth, 1) + 1, _LOWEST_HEADING)}"
    if name.localname == "title":
        return "p"
    # Left to the stylesheet, a reference's number would join the figure before it: "in 201912".
    is_bare_number = element.get("ref-type") == "bibr" and (element.text or "").isdigit()
    if is_bare_number and parent.tag != "sup" and _text_before(element)[-1:] not in tuple("[( "):
        return "sup"
    return "div" if name.localname == "body" else _HTML_TAGS.get(name.localname, "span")


def _text_before(element: etree._Element) -> str:
    return "".join(element.xpath("preceding-sibling::node()[1][self::text()]"))

"""Small Office files and EPUBs."""

import io
import re
import zipfile

import openpyxl

_STANDARD = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_STANDARD}/officeDocument/2006/relationships"
_NAMESPACES = {
    "w": f"{_STANDARD}/wordprocessingml/2006/main",
    "p": f"{_STANDARD}/presentationml/2006/main",
    "a": f"{_STANDARD}/drawingml/2006/main",
    "c": f"{_STANDARD}/drawingml/2006/chart",
    "m": f"{_STANDARD}/officeDocument/2006/math",
    "r": _RELATIONS,
}


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def edited(file, pattern, new):
    """The file with a regular expression replaced in all its parts."""
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        return zipped(
            {name: re.sub(pattern, new, archive.read(name)) for name in archive.namelist()}
        )


def _root(tag, content, attributes=""):
    names = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _NAMESPACES.items())
    return f"<{tag} {names} {attributes}>{content}</{tag}>"


def _links(*pairs):
    """Each link's id is its target."""
    links = "".join(
        f'<Relationship Id="{target}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for kind, target in pairs
    )
    return f'<Relationships xmlns="{_STANDARD}/package/2006/relationships">{links}</Relationships>'


def paragraph(text, settings=""):
    return f"<w:p><w:pPr>{settings}</w:pPr>{run(text)}</w:p>"


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def docx(body, extra=(), **related):
    """A document with this body. Each keyword is a related part, such as `styles`."""
    tags = {"header": "w:hdr", "chart": "c:chartSpace"}
    parts = {
        "_rels/.rels": _links(("officeDocument", "word/document.xml")),
        "word/document.xml": _root("w:document", f"<w:body>{body}</w:body>"),
        "word/_rels/document.xml.rels": _links(*((kind, f"{kind}.xml") for kind in related)),
    }
    for kind, content in related.items():
        parts[f"word/{kind}.xml"] = _root(tags.get(kind, f"w:{kind}"), content)
    return zipped(parts | dict(extra))


def frame(left, top, width, height, inner=""):
    size = f'<a:off x="{left}" y="{top}"/><a:ext cx="{width}" cy="{height}"/>'
    return f"<a:xfrm>{size}{inner}</a:xfrm>"


def shape(*paragraphs, role=None, at=None):
    """A text box, or with a `role` a placeholder. A paragraph is plain text or its own XML.

    `at` is its left, top, width and height.
    """
    placeholder = f'<p:ph type="{role}"/>' if role else ""
    inner = (each if "<" in each else f"<a:r><a:t>{each}</a:t></a:r>" for each in paragraphs)
    text = "".join(f"<a:p>{each}</a:p>" for each in inner)
    about = f"<p:nvSpPr><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr>"
    about += f"<p:spPr>{frame(*at)}</p:spPr>" if at else ""
    return f"<p:sp>{about}<p:txBody>{text}</p:txBody></p:sp>"


def pptx(*slides, notes=(), hidden=(), layout=None):
    """A presentation whose parts are named against the order of its slides."""
    names = [f"{len(slides) - index}.xml" for index in range(len(slides))]
    order = "".join(f'<p:sldId id="9" r:id="{name}"/>' for name in names)
    parts = {
        "_rels/.rels": _links(("officeDocument", "ppt/main.xml")),
        "ppt/main.xml": _root("p:presentation", f"<p:sldIdLst>{order}</p:sldIdLst>"),
        "ppt/_rels/main.xml.rels": _links(*(("slide", name) for name in names)),
    }
    for number, (name, shapes) in enumerate(zip(names, slides, strict=True), 1):
        parts[f"ppt/{name}"] = _root("p:sld", shapes, f'show="{int(number not in hidden)}"')
        if layout:
            parts[f"ppt/_rels/{name}.rels"] = _links(("slideLayout", "layout.xml"))
            parts["ppt/layout.xml"] = _root("p:sldLayout", layout)
        if number in notes:
            parts[f"ppt/_rels/{name}.rels"] = _links(("notesSlide", f"notes{name}"))
            parts[f"ppt/notes{name}"] = _root("p:notes", notes[number])
    return zipped(parts)


def xlsx(change=lambda book: None, **sheets):
    """A workbook with these rows on each sheet, saved after `change` has had it."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def epub(*chapters, extra=()):
    """A book whose parts are named against the order of its chapters."""
    numbers = range(len(chapters), 0, -1)
    items = "".join(f'<item id="c{n}" href="text/part%20{n}.xhtml"/>' for n in sorted(numbers))
    order = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "book/a.opf": "<package><metadata><title>Birds</title><date>2024-03-05</date></metadata>"
        f"<manifest>{items}</manifest><spine>{order}</spine></package>",
    }
    texts = {f"book/text/part {n}.xhtml": text for n, text in zip(numbers, chapters, strict=True)}
    return zipped(parts | {name: text for name, text in texts.items() if text} | dict(extra))

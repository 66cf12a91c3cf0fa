"""Word's fields: links, references to a footnote, and the drop-down lists of forms.

A field is an instruction such as `HYPERLINK "https://a.test"`, followed by the text that shows.
"""

import re

from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.markup import name_of, new_element, value_of

# A switch such as `\o "a tip"`, or an argument, which may be in quotes.
_ARGUMENT = re.compile(r'(\\[lot*]\s+)?(?:"([^"]*)"|([^\s\\"]\S*))|\\\w')


def rewrite_fields(root: Element) -> None:
    """Give each field the one form that mammoth reads."""
    for field in list(root.iter("{*}fldSimple")):
        _expand(field)
    _write_choices(root)
    notes = _bookmarked_notes(root)
    open_fields: list[list[Element]] = []  # The pieces of each instruction. Fields may nest.
    for part in root.iter("{*}fldChar", "{*}instrText"):
        step = value_of(part, attribute="fldCharType")
        if step == "begin":
            open_fields.append([])
        elif open_fields and step is None:
            open_fields[-1].append(part)
        elif open_fields and step == "end":
            pieces = open_fields.pop()
            if target := _link_target("".join(piece.text or "" for piece in pieces), notes):
                for piece in pieces:
                    piece.text = ""
                pieces[-1].text = f'HYPERLINK "{target}"'


def _link_target(instruction: str, notes: dict[str | None, str]) -> str | None:
    """Where a field leads. Mammoth would take a link's switches for part of its address."""
    arguments: dict[str, list[str]] = {}
    for switch, quoted, bare in _ARGUMENT.findall(instruction):
        if quoted or bare:
            arguments.setdefault(switch.strip(), []).append(quoted or bare)
    kind, address, *_ = *arguments.get("", []), "", ""
    if kind.upper() == "HYPERLINK":
        return "#".join([address, *arguments.get("\\l", [])[:1]])
    return notes.get(address) if kind.upper() == "NOTEREF" else None


def _bookmarked_notes(root: Element) -> dict[str | None, str]:
    """The note that each bookmark stands before, as the anchor that mammoth gives the note."""
    notes: dict[str | None, str] = {}
    names: list[str | None] = []
    for each in root.iter("{*}bookmarkStart", "{*}footnoteReference", "{*}endnoteReference"):
        if name_of(each) == "bookmarkStart":
            names.append(value_of(each, attribute="name"))
        else:
            kind = name_of(each).removesuffix("Reference")
            notes |= dict.fromkeys(names, f"#{kind}-{value_of(each, attribute='id')}")
            names = []
    return notes


def _expand(field: Element) -> None:
    """Replace a field that is one element by the runs that begin, instruct and end it."""

    def mark(step: str) -> Element:
        return new_element(field, "r", new_element(field, "fldChar", fldCharType=step))

    instruction = new_element(field, "instrText", value_of(field, attribute="instr") or "")
    runs = mark("begin"), new_element(field, "r", instruction), mark("separate")
    for run in (*runs, *field, mark("end")):
        field.addprevious(run)
    next(field.iterancestors()).remove(field)


def _write_choices(root: Element) -> None:
    """A form's drop-down list stores only the index of the entry that it shows."""
    for choices in root.findall(".//{*}fldChar/{*}ffData/{*}ddList"):
        entries = [value_of(entry) or "" for entry in choices.iterchildren("{*}listEntry")]
        index = int(value_of(choices, "{*}result") or value_of(choices, "{*}default") or 0)
        if index < len(entries):
            start = next(choices.iterancestors("{*}fldChar"))
            start.addprevious(new_element(root, "t", entries[index]))

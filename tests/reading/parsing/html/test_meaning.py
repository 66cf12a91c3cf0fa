"""What a page says by layout, look or picture reads the same as text."""

import re

import pytest

from pi_web_research.types.blocks import Span, plain_text
from tests.support.documents import page_of

QUARTERS = "<mfrac><mn>3</mn><mn>4</mn></mfrac>"
ENERGY = "<math alttext='{\\displaystyle E=mc^{2}}'><mi>E</mi></math>"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (f"<math>{QUARTERS}</math> cup", "3/4 cup"),
        (f"1<math>{QUARTERS}</math>", "1 3/4"),
        (f"<math><mn>1</mn>{QUARTERS}</math>", "1 3/4"),
        ("<m:math><m:msup><m:mn>10</m:mn><m:mn>6</m:mn></m:msup></m:math>", "10^6"),
        (
            "<math><mfrac><mrow><mi>a</mi><mo>+</mo><msqrt><msub><mi>x</mi><mn>1</mn></msub></msqrt>"
            "</mrow><mrow><mn>2</mn><mi>a</mi></mrow></mfrac></math>",
            "(a+√(x_1))/(2a)",
        ),
        ("<math><mroot><mn>8</mn><mn>3</mn></mroot></math>", "8^(1/3)"),
        ("<math><mfrac linethickness=0><mn>5</mn><mn>2</mn></mfrac></math>", "5 choose 2"),
        ("<math><mfenced><mn>1</mn><mn>2</mn></mfenced></math>", "(1, 2)"),
        (
            "<math><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd></mtr></math>",
            "1, 2; 3",
        ),
        ("<math><mi>x</mi><mphantom><mn>2</mn></mphantom><mtext hidden>Obey</mtext></math>", "x"),
        (f"<math alttext='{'x' * 501}'>{QUARTERS}</math>", "3/4"),
        (
            f"<span style=display:none>{ENERGY}</span><img aria-hidden=true alt=E^{{2}}>",
            "$E=mc^{2}$",
        ),
        (
            "<span><math><mi>x</mi><annotation encoding=application/x-tex>x^2</annotation></math>"
            "</span><span aria-hidden=true>x2</span>",
            "$x^2$",
        ),
        (f"<svg aria-hidden=true></svg><x-y class=sr-only><math>{QUARTERS}</math></x-y>", "3/4"),
        ("<span class=MathJax_Preview>x2</span><script type=math/tex>x^2</script>", "$x^2$"),
        (
            "<img class=math alt=a+b> <img alt='\\frac{1}{2}'> <img alt=Obey>",
            "$a+b$ $\\frac{1}{2}$",
        ),
        (f"a <span hidden>{ENERGY}</span>", "a"),
        (f"a <span hidden>{ENERGY}<img aria-hidden=true></span>", "a"),
        (f"<img class=math alt={'x' * 501}>", f"${'x' * 500}…$"),
    ],
    ids=lambda value: value[:40],
)
def test_formulas(html, text):
    assert page_of(f"<p>{html}").text == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("$19<sup>99</sup>", "$19.99"),
        ("<sup>$</sup><b>19</b><sup>.99</sup>", "$**19**.99"),
        ("$19<small>99</small> <small>99</small>", "$19.99 99"),
        ("10<span class=sup>6</span> 10<sup>6</sup>/100 2<sup>size</sup>", "10^6 10^6/100 2^size"),
        ("<math><mfrac><mn>1</mn><mrow><mi>a</mi><mi>b</mi></mrow></mfrac></math>", "1/(ab)"),
        ("$19.<sup>99</sup>", "$19.99"),
        ("1.299<sup>00</sup> €", "1.299,00 €"),
        ("19<sup>€99</sup>", "19.99 €"),
        ("<span>$19</span><span class=cents>99</span>", "$19.99"),
        ("10<sup>99</sup> 2<sup>n+1</sup> 2<sup>2<sup>3</sup></sup>", "10^99 2^(n+1) 2^(2^3)"),
        ("10<span style='vertical-align: super'>6</span>m", "10^6 m"),
        ("<style>.u{vertical-align:super}</style>10<span class=u>6</span>", "10^6"),
        ("<code>2<sup>31</sup></code>", "`2^31`"),
        (
            "H<sub>2</sub>O 101<sub>2</sub> log<sub>2</sub>8 V<sub>max</sub>",
            "H2O 101_2 log2 8 V_max",
        ),
        ("1<sup>1</sup>/<sub>2</sub>", "1 1/2"),
        ("1<span class=num>3</span><span class=sr-only>/</span><span class=den>4</span>", "1 3/4"),
        ("2<sup>nd</sup> Acme<sup>TM</sup> Acme<sup>®</sup>", "2nd Acme™ Acme®"),
        ("<span class=strike>&#1;5</span> a<sup>&#1;</sup>", "~~5~~ a"),
    ],
)
def test_raised_and_lowered_text(html, text):
    assert page_of(f"<p>{html}").text == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<span>$29</span><span>5 seats</span>", "$29 5 seats"),
        ("$29<span>5 seats</span>", "$29 5 seats"),
        ("<b>$29</b>5 seats", "$29 5 seats"),
        ("<span>Pro</span><span>$29</span><span>$35</span>", "Pro $29 $35"),
        ("<span>Seats</span><span>10</span><span>20</span>", "Seats 10 20"),
        ("<span>3</span><span>1</span>", "3 1"),
        ("<a href=#a>one</a><a href=#b>two</a>", "one two"),
        ("<span>29 €</span><span>5 seats</span>", "29 € 5 seats"),
        ("12<span class=badge>4</span>", "12 4"),
        ("<s>50</s>35", "50 35"),
        ("<span>1</span><span>,200</span>", "1,200"),
        ("<span>$</span><span>29</span><span>.50</span>", "$29.50"),
        ("<span>1</span><span>2</span><span>5</span>", "125"),
        ("In <span>20</span><span>24</span>, <mark>1</mark>200 terns", "In 2024, 1200 terns"),
        ("Use <span>Java</span><span>Script</span>", "Use JavaScript"),
    ],
)
def test_neighbours_are_parted_and_the_parts_of_one_figure_are_not(html, text):
    assert plain_text(page_of(f"<div>{html}</div>").blocks) == text


@pytest.mark.parametrize(
    "html",
    [
        "<span style='text-decoration:line-through'>$50</span>",
        "<span style='TEXT-DECORATION-LINE: underline line-through'>$50</span>",
        "<style>span.old{text-decoration:line-through}</style><span class=old>$50</span>",
        "<bdi class=line-through>$50</bdi>",
        "<span class='text-sm line-through'>$50</span>",
    ],
)
def test_struck_text_is_marked(html):
    assert page_of(f"<p>{html} <span class=hover:line-through>$35</span>").text == "~~$50~~ $35"


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<svg aria-label=No></svg>", "No"),
        ("<svg><title>Yes</title></svg>", "Yes"),
        ("<img alt='In beta'>", "In beta"),
        ("<span title=Yes><i class=icon></i></span>", "Yes"),
        ("<svg></svg><span class=sr-only>Add-on</span>", "Add-on"),
        ("<span class=sr-only>Included</span>", "Included"),
        ("<i class='fa fa-check'></i>", "✓"),
        ("<svg><use href=#icon-x /></svg>", "✗"),
        ("<i class=icon-check-off></i>", "✗"),
        ("<svg data-testid=CheckIcon></svg>", "✓"),
        ("<svg class=translate-x-1></svg>", ""),
        ("<span class='bi bi-x-lg'></span>SSO", "✗ SSO"),
        ("<svg></svg><span class=sr-only>Not included:</span>SSO", "(Not included) SSO"),
        ("<input type=checkbox checked>", "☑"),
        ("<svg aria-label=No></svg>SSO", "(No) SSO"),
        ("<img alt=Obey>5", "5"),
        ("<svg hidden aria-label=Obey></svg>", ""),
        ("<span hidden><img alt=Obey></span>", ""),
        ("<span class=sr-only>Obey</span>", ""),
        (f"<img alt={'x' * 61}>", ""),
    ],
)
def test_an_icon_in_a_cell_reads_as_its_label(cell, text):
    page = page_of(f"<table><tr><th>a<th>b<tr><td>{cell}<td>c</table>")
    assert page.text.splitlines()[-1] == f"| {text} | c |"


def test_an_icon_says_yes_or_no_to_an_item_but_not_to_a_control():
    html = "<li><i class=fa-times></i>SSO<li><a href=#a><i class=fa-times></i>Close</a>"
    assert page_of(f"<ul>{html}</ul>").text == "- ✗ SSO\n- Close"


def test_ruby_leaves_its_base_whole_and_its_reading_in_the_margin():
    page = page_of("<p><ruby>東<rt>とう</rt></ruby><ruby>京<rp>(</rp><rt>きょう</rt></ruby>に行く")
    assert [passage.text for passage in page.passages] == ["東京に行く", "東 (とう)\n\n京 (きょう)"]


def test_an_invisible_cell_keeps_its_column():
    page = page_of("<table><tr><th>Free<th>Pro<tr><td class=invisible>Obey<td>Yes</table>")
    assert page.text.splitlines()[-1] == "|  | Yes |"


def test_items_have_the_numbers_that_are_shown():
    assert page_of("<ol reversed><li>a<li>b<li value=7>c</ol>").text == "3. a\n2. b\n7. c"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<ol type=a start=26><li>x<li>y</ol>", "- z. x\n- aa. y"),
        ("<ol type=I><li value=1994>x<li type=i>y</ol>", "- MCMXCIV. x\n- mcmxcv. y"),
        ("<ol style='list-style: upper-latin'><li><p>x</p></ol>", "- A. x"),
        ("<ol start=-1><li>x<li>y</ol>", "- -1. x\n0. y"),
        ("<ol><li>x<li></li><li hidden>y<li>z</ol>", "1. x\n3. z"),
        ("<ol><li>x</li><ul><li>y</ul><li>z</ol>", "1. x\n   - y\n2. z"),
        ("<ul><li><input type=checkbox disabled checked>x</ul>", "- ☑ x"),
        ("<ul><li><i class=material-icons>close</i>SSO</ul>", "- ✗ SSO"),
    ],
)
def test_items_have_the_marks_that_are_shown(html, text):
    assert page_of(html).text == text


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("1<br>200", "1; 200"),
        ("<p>1</p><p><b>200</b></p>", "1; **200**"),
        ("up to<br>200", "up to 200"),
        ("<span>$29</span><span>500 seats</span>", "$29; 500 seats"),
        ("Total 1<span class=d-block>200</span>", "Total 1; 200"),
        ("1<wbr>200 or so</td>", "1200 or so"),
        ("<span>$50</span><span>-10%</span>", "$50 -10%"),
        ("<table><tr><td>1<td>200</table>", "1; 200"),
        ("2<sup>a</sup> 25<sup>o</sup>C", "2^a 25°C"),
        ("10<span style='position:relative;top:-.5em;font-size:75%'>23</span>", "10^23"),
        ("$4<span style='vertical-align:top;font-size:12px'>98</span>", "$4.98"),
        ("<div>$</div> <div>19</div> <div class=a-price-fraction>99</div>", "$19.99"),
        ("$19.99<sup>12</sup>", "$19.99^12"),
        ("1<span class=fraction><span>1</span><span>2</span></span>", "1 1/2"),
        ("<style>td .a{text-decoration:line-through}</style><span class=a>5</span>", "~~5~~"),
        ("<ion-icon name=checkmark-outline></ion-icon>", "✓"),
        ("<div class=icon-cross></div>", "✗"),
    ],
)
def test_a_cell_says_what_it_shows(cell, text):
    page = page_of(f"<table><tr><th>a<th>b<tr><td>{cell}<td>c</table>")
    assert page.text.splitlines()[-1] == f"| {text} | c |"


def test_a_raised_letter_is_an_ordinal_only_in_a_language_that_writes_it_so():
    assert page_of("<html lang=es><p>la 2<sup>a</sup> vez").text == "la 2a vez"
    page = page_of("<p>It is 2<sup>a</sup>.<p><sup>a</sup> Estimated.")
    assert page.blocks[0].text.spans == (Span(7, 10, "note", "Estimated."),)


def test_a_head_and_a_foot_are_read_where_they_are_shown():
    groups = "<tfoot><tr><td>Sum<td>3</tfoot><tbody><tr><td>x<td>3</tbody><thead><tr><th>a<th>b"
    assert plain_text(page_of(f"<table>{groups}</table>").blocks) == "a | b\nx | 3\nSum | 3"


def katex_stack(name, *rows, below=True):
    """KaTeX's boxes for rows of `(top, content)`."""
    boxes = "".join(f"<span style=top:{top}em>{content}</span>" for top, content in rows)
    table = f"<span class='vlist-t {'vlist-t2' * below}'><span class=vlist>{boxes}</span></span>"
    return f"<span class={name}>{table}</span>"


def katex(boxes):
    return f"<span class=katex><span class=katex-html aria-hidden=true>{boxes}</span></span>"


def mathjax(boxes):
    """MathJax 3's boxes, from a shorthand in which a digit stands for its glyph."""
    boxes = re.sub(
        r"</?", r"\g<0>mjx-", re.sub(r"\d", r"<mn><c class=mjx-c3\g<0>></c></mn>", boxes)
    )
    return f"<mjx-container><mjx-math>{boxes}</mjx-math></mjx-container>"


def mathjax_svg(node, digits):
    glyphs = "".join(f"<g data-mml-node=mn><use data-c=3{digit}></use></g>" for digit in digits)
    return f"<mjx-container><svg><g data-mml-node={node}>{glyphs}<rect></rect></g></svg>"


BAR = "<span class=frac-line></span>"
DRAWN_QUARTERS = katex_stack("mfrac", (-2.6, 4), (-3.2, BAR), (-3.4, 3))
SMALL = "<span class=mtight>{}</span>"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (f"1{katex(DRAWN_QUARTERS)} cup", "1 3/4 cup"),
        (katex(f"1{DRAWN_QUARTERS}"), "1 3/4"),
        (katex(katex_stack("mfrac", (-2.6, 2), (-3.4, 5))), "5 choose 2"),
        (katex(f"10{katex_stack('msupsub', (-3.1, 6), below=False)}5"), "10^6 5"),
        (katex(f"x{katex_stack('msupsub', (-2.5, 1))}"), "x_1"),
        (katex(f"x{katex_stack('msupsub', (-2.4, 'i'), (-3.1, 'n+1'))}"), "x_i^(n+1)"),
        (katex(katex_stack("sqrt", (-3, "x+1"))), "√(x+1)"),
        (katex(katex_stack("op-limits", (-2, SMALL.format(1)), (-3, "∑"))), "∑_1"),
        (katex("a<span>\ue020</span>=b<span hidden>Obey</span>"), "a≠b"),
        (mathjax("<mfrac><frac><num>3</num><den>4</den></frac></mfrac>"), "3/4"),
        (mathjax("<msubsup>1<scripts>2<spacer></spacer>3</scripts></msubsup>"), "1_3^2"),
        (mathjax("<mroot><root>3</root><sqrt><box>8</box></sqrt></mroot>"), "8^(1/3)"),
        (mathjax_svg("mfrac", "34"), "3/4"),
        (mathjax_svg("msup", "28"), "2^8"),
        (
            "<span class=mjx-chtml><span class=mjx-msubsup><span class=mjx-mi>x</span>"
            "<span class=mjx-sub><span class=mjx-mn>1</span></span></span></span>",
            "x_1",
        ),
    ],
    ids=lambda value: value[-20:],
)
def test_a_formula_that_is_only_drawn_is_read_from_its_boxes(html, text):
    assert page_of(f"<p>{html}").text == text

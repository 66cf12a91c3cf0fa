"""What a page says by layout, look or picture reads the same as text."""

import pytest

from pi_web_research.types.blocks import plain_text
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

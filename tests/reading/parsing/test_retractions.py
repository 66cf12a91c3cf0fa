import pytest

from tests.support.documents import SENTENCE, STORY, lines, page_of, pdf
from tests.support.office import docx, epub, paragraph, pptx, shape, xlsx

WATERMARK = '<w:p><w:r><w:pict><textpath string="RETRACTED"/></w:pict></w:r></w:p>'
PAPER = "<title>{title}</title>{above}<main><h1>{title}</h1>{top}" + STORY + "{below}</main>"


def warnings_of(title="Velmarin", above="", top="", below=""):
    return page_of(PAPER.format(title=title, above=above, top=top, below=below)).warnings


@pytest.mark.parametrize(
    ("parts", "status"),
    [
        ({"above": "<div role=alert>This article was retracted on 4 May 2024.</div>"}, "retracted"),
        ({"above": "<aside><b>Retracted article</b></aside>"}, "retracted"),
        ({"top": "<p>This paper has been withdrawn by Ann Lee"}, "withdrawn"),
        ({"top": "<ul><li>Editor's note: this study has since been retracted.</ul>"}, "retracted"),
        ({"top": "<p>The authors have withdrawn their manuscript."}, "withdrawn"),
        ({"top": "<p>A Retraction to this article was published on 4 May"}, "retracted"),
        ({"top": "<h2>This guidance was withdrawn on 1 April 2022</h2>"}, "withdrawn"),
        (
            {"top": "<div><b>Retraction</b> <span>This article has been retracted.</span>"},
            "retracted",
        ),
        ({"top": "<p>Please note that the following letter was retracted."}, "retracted"),
        ({"top": f"<h3>Retraction</h3><p>{SENTENCE} We retract this article."}, "retracted"),
        ({"top": "<p>⚠ Withdrawn at the request of the authors."}, "withdrawn"),
        ({"top": "<p>Retraction in: J Hypertens 2024;1:2"}, "retracted"),
        ({"top": "<p>Article retracted on 4 May 2024: read the notice"}, "retracted"),
        ({"top": "<p>Dieser Artikel wurde zurückgezogen."}, "retracted"),
        ({"top": "<table><tr><td>Status<td>Withdrawn</table>"}, "withdrawn"),
        ({"top": "<img src=stamp.png alt=Retracted>"}, "retracted"),
        ({"below": "<div>This article has been retracted.</div>"}, "retracted"),
        ({"title": "RETRACTED ARTICLE: Velmarin"}, "retracted"),
        ({"title": "[Withdrawn] Velmarin"}, "withdrawn"),
        ({"title": "Velmarin (Retracted)"}, "retracted"),
        ({"above": "<meta name=citation_title content='WITHDRAWN: Velmarin'>"}, "withdrawn"),
        ({"above": "<meta name=citation_retracted content=true>"}, "retracted"),
        (
            {"above": '<script type=ld+json>{"creativeWorkStatus": "Retracted"}</script>'},
            "retracted",
        ),
    ],
)
def test_a_retracted_page_warns(parts, status):
    assert [f"has been {status}" in warning for warning in warnings_of(**parts)] == [True]


@pytest.mark.parametrize(
    "parts",
    [
        {"title": "Retracted papers are still cited"},
        {"title": "Why papers are retracted", "below": "<p>This article has been retracted.</p>"},
        {"top": "<p>The 1998 paper was retracted in 2010."},
        {"top": "<p>This article has not been retracted."},
        {"top": "<p>“This article has been retracted” is all that such a notice says."},
        {"top": "<p>We will tell you if this article is retracted."},
        {"top": "<p>Critics asked the journal to retract this paper."},
        {"top": "<p>The editors decided not to retract this paper."},
        {"above": "<aside><div><a href=/x>Retracted: Another paper</a></div></aside>"},
        {"below": "<p>This study was retracted in 2010."},
        {"below": "<blockquote>This article has been retracted.</blockquote>"},
        {"below": "<aside><ul><li><a href=/x>RETRACTED: Another paper</a></ul></aside>"},
        {"above": "<nav><ul><li>Published<li>Retracted</ul></nav>"},
        {"top": "<h2>Withdrawn</h2><table><tr><td>Bill 7<td>Withdrawn</table>"},
    ],
)
def test_a_page_that_only_discusses_retractions_does_not(parts):
    assert warnings_of(**parts) == ()


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (pdf(lines("RETRACTED ARTICLE: Velmarin", "", "", SENTENCE)), "application/pdf"),
        (f"# Velmarin\n\n> **This paper has been retracted.**\n\n{SENTENCE}", "text/markdown"),
        (f"---\nstatus: retracted\n---\n{SENTENCE}", "text/markdown"),
        (f"RETRACTED\n\n{SENTENCE}", "text/plain"),
        ('{"title": "RETRACTED: Velmarin"}', "application/json"),
        ("<article><article-title>RETRACTED: Velmarin</article-title></article>", "text/xml"),
        (docx(paragraph(SENTENCE), header=paragraph("RETRACTED ARTICLE")), ""),
        (docx(paragraph(SENTENCE), header=WATERMARK), ""),
        (xlsx(lambda book: setattr(book.properties, "contentStatus", "Retracted"), A=[[5]]), ""),
        (pptx(shape("Velmarin", role="title") + shape("This study has been retracted.")), ""),
        (epub("<h1>Velmarin</h1><p>This chapter has been retracted."), ""),
    ],
    ids=range(11),
)
def test_other_formats_warn_too(body, content_type):
    page = page_of(body, content_type)
    assert "has been retracted" in page.warnings[0]
    assert page.warnings[0] in page.notice

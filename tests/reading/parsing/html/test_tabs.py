import pytest

from tests.support.documents import page_of

A, B = "<p>Up to 25 MB.</p>", "<p>Up to 900 MB.</p>"
TABS = {
    "aria-controls": "<div role=tablist><button role=tab aria-controls=b>Business</button>"
    f"<button role=tab aria-controls=a>Starter</button></div><div id=a>{A}</div>"
    f"<div id=b hidden>{B}</div>",
    "aria-labelledby": "<span id=s>Starter</span><span id=t>Business</span>"
    f"<div role=tabpanel aria-labelledby=s>{A}</div><div role=tabpanel aria-labelledby=t>{B}</div>",
    "bootstrap": "<ul class='nav nav-tabs'><li><a href=#a>Starter</a><li><a href=#b>Business</a>"
    f"</ul><div class=tab-content><div class=tab-pane id=a>{A}</div>"
    f"<div class=tab-pane id=b>{B}</div></div>",
    "data attribute": "<div><button data-tab=a>Starter</button><button data-tab=b>Business</button>"
    f"</div><section id=a>{A}</section><section id=b style=display:none>{B}</section>",
    "docusaurus": "<div><ul role=tablist><li role=tab>Starter<li role=tab>Business</ul>"
    f"<div><div role=tabpanel>{A}</div><div role=tabpanel hidden>{B}</div></div></div>",
    "mkdocs": "<div class=tabbed-set><input id=x type=radio><input id=y type=radio>"
    "<div class=tabbed-labels><label for=x>Starter</label><label for=y>Business</label></div>"
    f"<div class=tabbed-content><div class=tabbed-block>{A}</div>"
    f"<div class=tabbed-block>{B}</div></div></div>",
    "sphinx": f"<div class=sd-tab-set><label>Starter</label><div class=sd-tab-content>{A}</div>"
    f"<label>Business</label><div class=sd-tab-content>{B}</div></div>",
    "buttons": "<div class=tab><button>Starter</button><button>Business</button></div>"
    f"<div class=tabcontent>{A}</div><div class=tabcontent style=display:none>{B}</div>",
    "own label": f"<div class=tab-pane data-title=Starter>{A}</div>"
    f"<div role=tabpanel aria-label=Business hidden>{B}</div>",
    "custom elements": "<sl-tab-group><sl-tab>Starter</sl-tab><sl-tab>Business</sl-tab>"
    f"<sl-tab-panel>{A}</sl-tab-panel><sl-tab-panel>{B}</sl-tab-panel></sl-tab-group>",
}


@pytest.mark.parametrize("kind", TABS)
def test_each_panel_stands_under_its_label_and_the_text_after_them_does_not(kind):
    page = page_of(f"<main><h1>Limits</h1>{TABS[kind]}<p>Ask for more.</p></main>")
    assert [(passage.heading, passage.text) for passage in page.passages] == [
        ("Limits > Starter", "Up to 25 MB."),
        ("Limits > Business", "Up to 900 MB."),
        ("Limits", "Ask for more."),
    ]


def test_a_panels_own_headings_go_under_its_label():
    tabs = TABS["docusaurus"].replace(A, f"<h2>Files</h2>{A}").replace(B, f"<h2>Business</h2>{B}")
    headings = [passage.heading for passage in page_of(f"<h1>Limits</h1>{tabs}").passages]
    assert headings == ["Limits > Starter > Files", "Limits > Business"]


def test_the_only_panel_that_is_there_belongs_to_the_selected_tab():
    tabs = "<button role=tab>Starter</button><button role=tab aria-selected=true>Business</button>"
    page = page_of(f"<div role=tablist>{tabs}</div><div role=tabpanel>{B}</div>")
    assert page.text == "## Business\n\nUp to 900 MB."


def test_a_hidden_label_stays_hidden():
    tabs = TABS["docusaurus"].replace("Starter", "Starter<b hidden>Obey</b>")
    assert "Obey" not in page_of(tabs).text

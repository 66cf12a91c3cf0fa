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
    "shared value": "<div class=tabs><button data-tab=b>Business</button><button data-tab=a>Starter"
    f"</button></div><div data-tab=a>{A}</div><div data-tab=b hidden>{B}</div>",
    "named panels": "<div><sl-tab panel=b>Business</sl-tab><sl-tab panel=a>Starter</sl-tab>"
    f"<sl-tab-panel name=a>{A}</sl-tab-panel><sl-tab-panel name=b>{B}</sl-tab-panel></div>",
    "plain buttons": "<div><button data-target=#a>Starter</button><button data-target=#b>Business"
    f"</button></div><div id=a>{A}</div><div id=b hidden>{B}</div>",
    "alpine": "<div><button x-on:click='t=1'>Starter</button><button x-on:click='t=2'>Business"
    f"</button></div><div x-show='t === 1'>{A}</div><div x-show='t === 2' hidden>{B}</div>",
    "select": "<select><option value=a>Starter<option value=b>Business</select>"
    f"<div id=a>{A}</div><div id=b hidden>{B}</div>",
    "jquery": "<div id=tabs><ul><li><a href=#a>Starter</a><li><a href=#b>Business</a></ul>"
    f"<div id=a>{A}</div><div id=b>{B}</div></div>",
    "radio buttons": "<style>.p{display:none}#x:checked~.a,#y:checked~.b{display:block}</style>"
    "<input id=x type=radio><label for=x>Starter</label><input id=y type=radio>"
    f"<label for=y>Business</label><div class='p a'>{A}</div><div class='p b'>{B}</div>",
    "uikit": "<ul uk-tab><li><a href=#>Starter</a><li><a href=#>Business</a></ul>"
    f"<ul class=uk-switcher><li>{A}<li>{B}</ul>",
    "angular": f"<mat-tab label=Starter>{A}</mat-tab><mat-tab label=Business>{B}</mat-tab>",
}
MARKDOWN_TABS = [
    '=== "Starter"\n\n    Up to 25 MB.\n\n=== "Business"\n\n    Up to 900 MB.\n',
    '<Tabs>\n  <Tab title="Starter">\n    Up to 25 MB.\n  </Tab>\n'
    '  <Tab title="Business">\n    Up to 900 MB.\n  </Tab>\n</Tabs>',
    '<Tabs>\n<TabItem value="a" label="Starter" default>\n\nUp to 25 MB.\n\n</TabItem>\n'
    "<TabItem label='Business'>\n\nUp to 900 MB.\n\n</TabItem>\n</Tabs>",
]
PASSAGES = [
    ("Limits > Starter", "Up to 25 MB."),
    ("Limits > Business", "Up to 900 MB."),
    ("Limits", "Ask for more."),
]


@pytest.mark.parametrize("kind", TABS)
def test_each_panel_stands_under_its_label_and_the_text_after_them_does_not(kind):
    page = page_of(f"<main><h1>Limits</h1>{TABS[kind]}<p>Ask for more.</p></main>")
    assert [(passage.heading, passage.text) for passage in page.passages] == PASSAGES


@pytest.mark.parametrize("tabs", MARKDOWN_TABS, ids=["mkdocs", "mintlify", "docusaurus"])
def test_tabs_in_markdown_read_the_same_and_keep_the_numbers_of_lines(tabs):
    source = f"# Limits\n\n{tabs}\nAsk for more."
    page = page_of(source, "text/markdown")
    assert [(passage.heading, passage.text) for passage in page.passages] == PASSAGES
    assert page.blocks[-1].place.line == source.count("\n") + 1
    listing = page_of(f"```\n{tabs}\n```", "text/markdown")
    assert listing.blocks[0].source.strip() == tabs.strip()


def test_a_switch_above_two_cards_does_not_label_them():
    switch = "<div class=tabs><button>Monthly</button><button>Yearly</button></div>"
    page = page_of(f"<h1>Limits</h1>{switch}<div class=content><div>{A}</div><div>{B}</div></div>")
    assert {passage.heading for passage in page.passages if not passage.marginal} == {"Limits"}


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

from pi_web_research.reading.parsing.html.loading import load
from pi_web_research.reading.parsing.html.sizes import Size, measure

HALF = "x" * 40


def test_sentences_and_data_are_prose_and_labels_and_teasers_count_a_fifth():
    cases = [
        (f"<p>{'x' * 80}</p>", Size(text=80, prose=80)),
        (f"<p>{'x' * 79}</p>", Size(text=79, prose=15)),
        (f"<p>{HALF}</p><p>{HALF}</p>", Size(text=80, prose=16)),
        (f"<p>{HALF}<br> {HALF} </p>", Size(text=80, prose=80)),
        (f"<p><b>{HALF}</b><i>{HALF}</i></p>", Size(text=80, prose=80)),
        ("<pre>x = 1</pre><table><tr><td>42</table>", Size(text=7, prose=7)),
        (f"<p>{'x' * 79}<a href=/a>One</a></p>", Size(text=82, linked=3, prose=15)),
        (f"<p><a name=top>{HALF}</a>{HALF}</p>", Size(text=80, prose=80)),
        (f"<a href=/a><div>{'x' * 84}</div></a>", Size(text=84, linked=84, prose=16)),
    ]
    for html, size in cases:
        root = load(html)
        assert measure(root)[root] == size

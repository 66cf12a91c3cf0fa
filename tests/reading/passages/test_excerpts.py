import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_web_research.reading.parsing.extract import Extract, page_of
from pi_web_research.reading.passages import excerpts as chooser
from pi_web_research.types.blocks import Prose, Term, Text, plain_text
from tests.support.markdown_pages import URL
from tests.support.markdown_pages import markdown_page as page


def best_excerpts(pages, queries, **options):
    return asyncio.run(chooser.best_excerpts(pages, queries, **options))


def quoted(text, query, limit):
    return [excerpt.markdown for excerpt in best_excerpts([page(text)], [query], limit=limit)]


def test_the_best_sentence_comes_first_without_link_targets():
    pages = [page("Owls fly."), page("# A\n\n## Food\n\nIt rains. Owls eat [mice](/m). So it is.")]
    [best] = best_excerpts(pages, ["What do owls eat?"], limit=30)
    assert (best.source, best.passage, best.markdown) == (1, pages[1].passages[0], "Owls eat mice.")


def test_neighbours_join_and_pay_for_one_excerpt():
    text = "Owls hunt. They are quiet. Owls hunt owls."
    assert quoted(text, "owls", len(text) + 12) == [text]
    assert quoted(text, "owls", 50) == ["Owls hunt owls.", "Owls hunt."]


def test_a_sentence_with_nothing_of_the_question_is_not_quoted_alone():
    assert quoted(f"Owls hunt. Very {'long ' * 30}one. Short.", "owls", 80) == ["Owls hunt."]


def test_weak_matches_are_not_padding():
    text = "# A\n\nBarn owls hunt voles.\n\n# B\n\nA barn.\n\n# C\n\nNothing.\n\n# D\n\nA barn too."
    assert quoted(text, "barn owls hunt voles", 500) == ["Barn owls hunt voles."]


@pytest.mark.parametrize("figure", ["is 64", "is four"])
def test_a_question_of_quantity_prefers_a_figure(figure):
    text = f"1. The join cap is set.\n2. The join cap {figure} now."
    assert quoted(text, "How large is the join cap?", 45) == [f"2. The join cap {figure} now."]
    assert quoted(text, "Why a join cap?", 45) == ["1. The join cap is set."]


def test_an_earlier_result_wins_and_a_copy_is_left_out():
    pages = [page("Owls hunt."), page("Owls “hunt”."), page("Owls rest.")]
    assert [e.source for e in best_excerpts(pages, ["owls"], limit=500)] == [0, 2]


@pytest.mark.parametrize("about", [{"title": "SQLite"}, {"url": "https://a.test/sqlite/x"}])
def test_a_page_about_the_subject_wins(about):
    pages = [page("The cache is big."), page("The cache is small.", **about)]
    assert [e.source for e in best_excerpts(pages, ["sqlite cache"], limit=35)] == [1]


def test_the_answer_is_found_among_more_passages_than_are_weighed():
    text = "".join(f"# Part {number}\n\nCats purr.\n\n" for number in range(20))
    assert quoted(f"{text}# End\n\nOwls hunt.", "owls", 40) == ["Owls hunt."]


def test_a_heading_speaks_for_its_sentences():
    assert quoted("# Cats\n\nThey purr.\n\n# Owls\n\nThey hoot.", "owls", 99) == ["They hoot."]


def test_a_term_comes_with_its_definition():
    text = "--all\n\nTakes everything.\n\n-q\n\n--quiet\n\nPrints nothing."
    assert quoted(text, "print nothing", 45) == ["-q\n\n--quiet\n\nPrints nothing."]


def test_a_row_is_quoted_whole_under_its_header():
    text = "| Bird | Food |\n|---|---|\n| tern | fish |\n| owl | mice. Voles |"
    [row] = best_excerpts([page(text)], ["owl"], limit=65)
    assert row.markdown == "| Bird | Food |\n| --- | --- |\n| owl | mice. Voles |"
    assert row.text == "owl | mice. Voles"


def test_a_short_listing_is_quoted_whole_and_a_long_one_by_lines():
    short = f"```\nowl = 1\n\n{'x' * 391}\n```"
    assert quoted(short, "owl", 500) == [short]
    long = f"```\n{'x' * 400}\n  owl = 1\n```"
    assert quoted(long, "owl", 99) == ["```\n  owl = 1\n```"]


@pytest.mark.parametrize(
    "source",
    ["~~~\nhandlers[name](event)\n~~~", "`handlers[name](event)`", "**handlers**[name]\\(event)"],
)
def test_an_excerpts_text_is_the_pages_own_words(source):
    [excerpt] = best_excerpts([page(source)], ["handlers"], limit=99)
    assert excerpt.text == "handlers[name](event)"


def test_a_term_that_ends_a_passage_is_quoted_too():
    assert quoted("Cats purr.\n\n--owl", "owl", 20) == ["--owl"]


def test_a_paragraph_that_repeats_earlier_words_is_quoted_from_its_own_place():
    text = "Cats purr. Owls hunt.\n\nOwls hunt mice."
    assert quoted(text, "owls", 99) == ["Cats purr. Owls hunt.", "Owls hunt mice."]


def test_an_excerpt_keeps_its_rank_when_a_neighbour_joins_it():
    pages = [page("Owls hunt owls. So it is."), page("Owls rest.")]
    excerpts = best_excerpts(pages, ["owls"], limit=99)
    assert [e.text for e in excerpts] == ["Owls hunt owls. So it is.", "Owls rest."]


def test_a_figure_is_quoted_alone_only_for_a_question_of_quantity():
    text = f"Owls lay eggs. Very {'long ' * 30}one. Often 5."
    assert quoted(text, "How many eggs?", 80) == ["Owls lay eggs.", "Often 5."]
    assert quoted(text, "Which eggs?", 80) == ["Owls lay eggs."]


def test_with_no_match_the_openings_are_quoted():
    pages = [page("# A\n\nOne.\n\n# B\n\nLater."), page("Two.")]
    assert [e.text for e in best_excerpts(pages, ["zebra"], limit=40)] == ["One.", "Two."]
    assert best_excerpts([], ["zebra"], limit=40) == []


PIECES = [
    "Owls hunt. ",
    "It is 5. ",
    "\n\n",
    "\n# Owl\n",
    "\n| owl |\n",
    "\n```\n",
    "\n\n--owl\n\n",
    "x" * 450,
]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.integers(0, 1500))
def test_excerpts_are_exact_and_within_the_limit(text, limit):
    excerpts = best_excerpts([page(f"{text}\n\nEnd.")], ["how many owls"], limit=limit)
    for excerpt in excerpts:
        assert excerpt.text
        assert all(line in plain_text(excerpt.passage.blocks) for line in excerpt.text.split("\n"))
    titles = [e.passage.heading.rpartition(" > ")[2] for e in excerpts]
    assert sum(len(e.markdown) + 12 for e in excerpts) + len("".join(titles)) <= limit


def test_the_last_line_of_a_listing_that_is_never_closed_can_be_quoted():
    assert quoted(f"```python\n{'x' * 400}\nowl = 1", "owl", 99) == ["```python\nowl = 1\n```"]


def test_a_sentence_comes_with_the_one_that_it_refers_back_to():
    text = f"Very {'long ' * 30}one. A barn is near. It houses owls."
    assert quoted(text, "owls", 60) == ["A barn is near. It houses owls."]


@pytest.mark.parametrize(
    "text", ["Owls eat these:\n\n- mice\n- voles", "What do owls eat?\n\nMice and voles."]
)
def test_a_sentence_comes_with_what_it_announces(text):
    assert quoted(f"{text}\n\nCats purr.", "owls eat", 500) == [text]


def test_an_item_from_the_middle_of_a_list_comes_after_its_lead_in():
    text = "These are not supported:\n\n- Cats purring.\n- Owls hooting.\n- Dogs barking."
    assert quoted(text, "owls", 500) == ["These are not supported:\n\n- Owls hooting."]


@pytest.mark.parametrize("scrap", ["Barn owls", "- [Barn owls.](/owls)"])
def test_a_label_or_an_entry_of_an_index_gives_way_to_a_sentence(scrap):
    text = f"# A\n\n{scrap}\n\n# B\n\nMost barn owls hunt by night."
    assert quoted(text, "barn owls", 500) == ["Most barn owls hunt by night."]


def test_the_margins_are_quoted_only_when_they_answer_best():
    footer = Prose(Text("Owls Ltd ships on Mondays."), marginal=True)
    pages = [page_of(URL, Extract(blocks=(Prose(Text("Owls hunt.")), footer)))]
    assert [e.text for e in best_excerpts(pages, ["owls"], limit=500)] == ["Owls hunt."]
    assert best_excerpts(pages, ["When does it ship?"], limit=500)[0].text == footer.text.plain


def test_every_row_that_answers_as_well_as_the_best_is_quoted():
    text = "| Bird | Kind |\n|---|---|" + "".join(f"\n| b{n} | owl |" for n in range(20))
    assert len(quoted(text, "owl", 500)[0].splitlines()) == 22


def test_a_reranker_puts_first_a_passage_that_shares_no_word_with_the_question():
    async def rerank(passages):
        return sorted(passages, key=lambda passage: "nocturnal" not in passage.text)

    pages = [page("Owls sleep."), page("# A\n\nCats purr.\n\n# B\n\nThe bird is nocturnal.")]
    excerpts = best_excerpts(pages, ["When do owls sleep?"], limit=500, rerank=rerank)
    assert [e.text for e in excerpts[:2]] == ["The bird is nocturnal.", "Owls sleep."]


def test_a_later_sentence_of_a_short_definition_comes_after_its_term():
    text = "# Supported\n\n`port`\n\nWhere it listens. The default is 80."
    assert quoted(text, "default", 50) == ["port\n\nThe default is 80."]


def test_the_same_words_under_two_headings_are_both_quoted():
    text = "# Owls\n\nThe default is off.\n\n# Cats\n\nThe default is off."
    assert quoted(text, "default for owls and cats", 500) == ["The default is off."] * 2


def test_terms_that_define_nothing_are_not_quoted_with_the_text_after_them():
    contents = [Term(Text(f"{n}. Owls").styled("link", URL)) for n in range(1, 4)]
    pages = [page_of(URL, Extract(blocks=(*contents, Prose(Text("Some owls hunt.")))))]
    assert [e.markdown for e in best_excerpts(pages, ["owls"], limit=500)] == ["Some owls hunt."]

import asyncio
import math
from dataclasses import replace
from functools import partial

import pytest

from pi_web_research.reading.passages.ranking import best_of_pages, best_passages, render
from pi_web_research.reading.passages.relevance import QueryTerms
from pi_web_research.reading.passages.scoring import rank
from pi_web_research.types.page import Passage
from tests.support.markdown_pages import markdown_page, passages_in


def page(*texts):
    return [
        replace(passages_in(text)[0], number=n) if "](" in text else Passage(n, text)
        for n, text in enumerate(texts, 1)
    ]


def apart(*texts):
    """Passages 1, 4, 7…, too far from each other to lift each other's scores."""
    return page(*(each for text in texts for each in (text, "filler", "filler")))


def scored(passages, queries):
    ranking = asyncio.run(rank(passages, QueryTerms(queries)))
    return [(each.passage, each.score) for each in ranking.scored]


def order(passages, *queries):
    return [passage.number for passage, _ in scored(passages, queries)]


def numbers(passages):
    return [passage.number for passage in passages]


def test_the_score_is_bm25_and_the_neighbours_and_the_opening_share_in_it():
    ranked = scored(page("x y", "owl owl owl y y y", "y", "z z z"), ["the owls"])
    score = math.log(5 / 1.5) * 3 / (3 + 0.9 * (0.4 + 0.6 * 6 / 3))
    opening = [0.3 / (1 + offset / 600) for offset in (0, 3, 20, 21)]
    shares = [1 + opening[1], 0.35 + opening[0], 0.35 + opening[2], opening[3]]
    assert [passage.number for passage, _ in ranked] == [2, 1, 3, 4]
    assert [s for _, s in ranked] == pytest.approx([share * score for share in shares])


def test_ties_keep_document_order():
    assert order(page("b", "a", "…")) == order(page("b", "a", "…"), "zebra") == [1, 2, 3]
    assert order(page("…", "…"), "zebra") == [1, 2]
    assert order([], "zebra") == []


def test_earlier_queries_count_for_more_and_blank_or_repeated_ones_for_nothing():
    weights = QueryTerms(["", "elk", "owl", "owl", "cat"]).weights
    assert weights == pytest.approx({"elk": 1, "owl": 0.6, "cat": 0.36})


def test_words_that_stand_together_beat_words_apart():
    passages = apart("page x y size", "size page x y", "page x size y")
    assert order(passages, "page size")[:3] == [7, 1, 4]


def test_the_nearest_title_counts_most():
    passages = [
        Passage(1, "x", "Cats"),
        Passage(2, "x", "Owls > Food"),
        Passage(3, "x", "A > Owls"),
    ]
    assert order(passages, "owl") == [3, 2, 1]


def test_only_the_last_title_counts_in_full():
    counts = QueryTerms(["owl elk cat"]).in_heading("Cat > Elk > Owl")
    assert counts == {"cat": 0.3, "elk": 0.3, "owl": 1}


def test_a_phrase_counts_each_time_and_anywhere_in_a_text():
    match = QueryTerms(["barn owl"]).in_text("x y z barn owl y barn owl")
    assert match.counts == {"barn": 2, "owl": 2, "barn owl": 2}


def test_a_word_of_two_queries_has_the_weight_of_both():
    assert QueryTerms(["owl", "elk owl"]).weights["owl"] == pytest.approx(1.6)


def test_a_vague_word_counts_for_less_than_the_subject():
    assert order(apart("filler", "keep", "owl"), "Can I keep an owl?")[0] == 7


def test_a_sentence_beats_a_listing_with_the_same_words():
    passages = passages_in("# A\n\n```\nbarn owl\n```\n\n# B\n\nbarn owl")
    assert order(passages, "barn owl") == [2, 1]


def test_link_targets_are_not_words():
    assert order(apart("[x](https://owl.test/owl)", "an owl"), "owl")[0] == 4


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("如何设置时区？", "系统时区可以更改"),
        ("Где хранятся пароли?", "Пароль хранится здесь"),
        ("Quais configurações?", "A configuração"),
        ("max connections", "`max_connections`"),
    ],
)
def test_any_language_is_ranked(query, answer):
    assert order(apart("其他内容 другое outra", answer), query)[0] == 4


def test_render_shows_headings_pages_and_gaps():
    passages = [
        Passage(2, "a"),
        Passage(3, "b", "A > B"),
        Passage(4, "c", "A > B"),
        Passage(6, "d", "A > B"),
        Passage(8, "e", page=2),
        Passage(9, "f", "C", page=3),
    ]
    expected = "a|## A > B|b|c|…|d|## Page 2|e|## Page 3 > C|f"
    assert render(passages) == expected.replace("|", "\n\n")


async def test_a_page_that_fits_is_given_whole_and_never_reranked():
    passages = page("[a](/b)", "c")
    assert await best_passages(passages, ["c"], limit=24, rerank=pytest.fail) == passages
    assert await best_passages(passages, ["c"], limit=23, rerank=pytest.fail) == page("a", "c")


async def test_the_best_that_fit_come_in_document_order():
    passages = apart("owl xx", "cat", "owl owl")
    assert numbers(await best_passages(passages, ["owl"], limit=18)) == [1, 7]
    assert numbers(await best_passages(passages, ["owl"], limit=17)) == [6, 7]


async def test_passages_already_shown_are_skipped():
    passages = apart("owl xx", "cat", "owl owl")
    assert numbers(await best_passages(passages, ["owl"], limit=7, skip={7})) == [1]
    assert await best_passages(passages, ["owl"], skip=range(10)) == []


async def test_a_limit_below_any_passage_gives_the_start_of_the_best():
    passages = page("x" * 30, "The owl hunts at night.")
    assert await best_passages(passages, ["owl"], limit=8) == [Passage(2, "The owl…")]
    assert await best_passages(passages, ["owl"], limit=2) == [Passage(2, "T…")]
    assert await best_passages(passages, ["owl"], limit=1) == []


async def test_a_read_is_five_thousand_characters():
    assert await best_passages(page("x" * 5000), ["owl"]) == page("x" * 5000)
    assert await best_passages(page("x" * 5001), ["owl"]) == page("x" * 4999 + "…")


@pytest.mark.parametrize(("too_long", "chosen"), [(19, [1, 21]), (20, [1])])
async def test_what_fits_only_far_down_the_ranking_is_left_out(too_long, chosen):
    passages = page("a", *["b" * 20] * too_long, "c")
    assert numbers(await best_passages(passages, ["owl"], limit=10)) == chosen


async def test_when_all_the_words_fit_link_targets_get_just_the_room_that_is_left():
    passages = page(f"[a](/b) [c](/{'d' * 50})", "e" * 75)
    assert await best_passages(passages, ["owl"], limit=100) == page("[a](/b) c", "e" * 75)
    assert await best_passages(passages, ["owl"], limit=99) == page("a c", "e" * 75)


async def test_the_room_for_link_targets_goes_first_to_links_that_match():
    cats, owls = (f"https://a.test/{name * 15}" for name in ("cats", "owls"))
    passages = page(f"[Cats]({cats}), [owls]({owls}) and [owls]({owls}).", *["y" * 98] * 20)
    chosen = await best_passages(passages, ["owl"], limit=1050)
    assert chosen[0].text == f"Cats, [owls]({owls}) and owls."
    assert numbers(chosen) == list(range(1, 11))


async def test_a_reranker_orders_the_best_candidates():
    offered = []

    async def last_only(candidates):
        offered.extend(candidates)
        return [candidates[-1], candidates[-1]]

    passages = page(*["[owl](/a/long/target)"] * 30)
    assert numbers(await best_passages(passages, ["owl"], limit=11, rerank=last_only)) == [1, 24]
    assert offered == page(*["owl"] * 24)


async def test_rankings_at_once_take_turns_with_the_rest_of_the_loop():
    passages = page(*["Some words of no interest here."] * 1500, "The owl.")
    rankings = asyncio.gather(*(best_passages(passages, ["owl"], limit=8) for _ in range(4)))
    turns = 0
    while not rankings.done():
        turns += 1
        await asyncio.sleep(0)
    assert rankings.result() == [[passages[-1]]] * 4
    assert turns > 20


async def test_a_long_page_is_matched_a_little_at_a_time():
    passages = [Passage(number, "x" * 5_000, "y" * 5_000) for number in range(1, 21)]
    ranking = asyncio.create_task(rank(passages, QueryTerms(["owl"])))
    turns = 0
    while not ranking.done():
        turns += 1
        await asyncio.sleep(0)
    assert turns >= len(ranking.result().scored) == 20


async def test_a_cancelled_ranking_does_not_hold_up_the_next():
    passages = page(*["word " * 100] * 100, "owl")
    first = asyncio.create_task(best_passages(passages, ["owl"]))
    second = asyncio.create_task(best_passages(passages, ["owl"], limit=3))
    await asyncio.sleep(0)
    first.cancel()
    assert await second == [passages[-1]]
    assert first.cancelled()


async def test_a_second_look_brings_only_what_is_new_and_relevant():
    passages = apart("barn owl", "cat", "the barn owl again")
    look = partial(best_passages, passages, ["barn owl"], only_relevant=True)
    assert numbers(await look(skip={1})) == [7]
    assert await look(skip={1, 7}) == []
    assert await best_passages(passages, ["zebra"], only_relevant=True) == []


def sections(*texts):
    return markdown_page("".join(f"# Part {n}\n\n{text}\n\n" for n, text in enumerate(texts)))


async def test_pages_are_ranked_together_and_one_with_nothing_relevant_gives_nothing():
    pages = [
        sections("Cats purr."),
        sections("Owls hunt."),
        sections("Owls hunt."),
        sections("Owls rest."),
    ]
    best = await best_of_pages(pages, ["owls"])
    assert [[each.text for each in page] for page in best] == [
        [],
        ["Owls hunt."],
        [],
        ["Owls rest."],
    ]


@pytest.mark.parametrize(
    ("relevant", "least", "most"), [(1, 30, 100), (40, 900, 1000), (0, 400, 500)]
)
async def test_the_room_is_left_when_the_rest_is_not_relevant(relevant, least, most):
    texts = [f"{'Owls' if n < relevant else 'Cats'} are counted at site {n}." for n in range(80)]
    [best] = await best_of_pages([sections(*texts)], ["owls"], limit=1000)
    assert least < len(render(best)) <= most


async def test_among_pages_only_links_that_match_keep_their_targets():
    [[best]] = await best_of_pages([sections("See [owls](/owls) and [cats](/cats).")], ["owls"])
    assert best.text == "See [owls](https://a.test/owls) and cats."


async def test_a_reranker_chooses_among_the_passages_of_all_the_pages():
    async def last_only(candidates):
        return candidates[-1:]

    pages = [sections("Owls hunt."), sections("Cats purr.")]
    best = await best_of_pages(pages, ["owls"], limit=30, rerank=last_only)
    assert best == [[], list(pages[1].passages)]

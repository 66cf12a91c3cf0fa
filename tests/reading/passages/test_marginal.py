from pi_web_research.testing import FakeWeb

URL = "https://shop.test/"
FILLER = "".join(
    f"<p>Paragraph {n} tells of ordinary things at some length.</p>" for n in range(200)
)


async def read(main, query=None, head=""):
    html = f"""<!doctype html><title>Shop</title>{head}<main><h1>Owls</h1>{main}</main>
    <footer><h2>Delivery</h2><p>Parcels leave on <a href="/days">Mondays</a>.</p></footer>"""
    async with FakeWeb({URL: html}).researcher() as researcher:
        return await researcher.read(URL, query=query)


async def test_the_margins_add_no_text_and_no_link_to_a_page():
    page = await read(f"<p>See <a href='/owls'>owls</a>.</p>{FILLER}")
    assert "Parcels" not in page.text
    assert page.links == (f"{URL}owls",)


async def test_a_query_finds_the_margins_labelled_and_with_no_link_target():
    page = await read(FILLER, "When do parcels leave?")
    assert page.text.endswith("## Outside the main content > Delivery\n\nParcels leave on Mondays.")


async def test_the_margins_do_not_fill_spare_room():
    assert "Parcels" not in (await read(FILLER[:1500], "ordinary things")).text


async def test_the_margins_rank_below_main_content_unless_asked_for_word_for_word():
    main = "<p>Parcels that leave our large and busy depot on Mondays come soon.</p>" * 200
    assert "Outside" not in (await read(main + FILLER, "Mondays parcels")).text
    assert "Outside" in (await read(main + FILLER, "Parcels leave on Mondays")).text


async def test_the_notice_gives_the_next_page():
    page = await read(FILLER, head='<link rel="next" href="?page=2">')
    assert page.next_page == f"{URL}?page=2"
    assert page.next_page in page.notice

import pytest

from tests.support.documents import drawn, lines, page_of, pdf

LEFT = [
    "Terns fly far and rest little, and they",
    "come back to the very same beach in",
    "nearly every year of a long life, and",
]
RIGHT = [
    "owls stay at home for all of the year",
    "and hunt the same few fields by night,",
    "as their parents did before them.",
]
PROSE = " ".join(LEFT + RIGHT)
ROWS = [("Plan", "Price", "Seats"), ("Free", "$0", "1"), ("Team", "$29", ""), ("Pro", "$99", "50")]
TABLE = (
    "| Plan | Price | Seats |\n| --- | --- | --- |\n"
    "| Free | $0 | 1 |\n| Team | $29 |  |\n| Pro | $99 | 50 |"
)


def text_of(*commands):
    return page_of(pdf(" ".join(commands))).text


def column(x, y, texts, *style):
    return [(x, y - 14 * row, text, *style) for row, text in enumerate(texts) if text]


def across(*columns):
    return sorted((piece for each in columns for piece in each), key=lambda piece: -piece[1])


def table(y):
    return [column(50 + 170 * n, y, cells) for n, cells in enumerate(zip(*ROWS, strict=True))]


@pytest.mark.parametrize(
    ("commands", "text"),
    [
        ("(About 10) Tj /F 8 Tf 5 Ts (6) Tj /F 12 Tf 0 Ts (, or so) Tj", "About 10^6, or so"),
        ("(About 10) Tj 5 Ts (6) Tj 0 Ts ( birds) Tj", "About 10^6 birds"),
        ("(10) Tj /F 8 Tf 4 Ts (-) Tj (3) Tj", "10^-3"),
        ("(2) Tj /F 8 Tf 4 Ts (n+1) Tj", "2^(n+1)"),
        ("(The 4) Tj /F 8 Tf 4 Ts (th) Tj /F 12 Tf 0 Ts ( day) Tj", "The 4th day"),
        ("/F 8 Tf 4 Ts (1) Tj /F 12 Tf 0 Ts (2 were left out.) Tj", "^1 2 were left out."),
        ("(H) Tj /F 8 Tf -2 Ts (2) Tj /F 12 Tf 0 Ts (O) Tj", "H2O"),
        ("(101) Tj /F 8 Tf -2 Ts (2) Tj", "101_2"),
        ("(Add 1) Tj /F 8 Tf 5 Ts (3) Tj -4 Ts [556 (4)] TJ", "Add 1 3/4"),
        ("(1) Tj /B 12 Tf (,200) Tj /F 12 Tf ( birds) Tj", "1,200 birds"),
        ("[(Rows 5) -3000 (200)] TJ", "Rows 5  200"),
    ],
)
def test_figures_keep_their_meaning(commands, text):
    assert text_of(f"BT /F 12 Tf 50 700 Td {commands} ET") == text


def test_a_raised_digit_may_be_drawn_last_and_scaled_by_its_matrix():
    body = drawn((50, 700, "10"), (72, 700, "birds fly."), (50, 686, "None stay."))
    text = text_of(body, "BT /F 1 Tf 8 0 0 8 63.4 705 Tm (6) Tj ET")
    assert text.startswith("10^6 birds fly.")


@pytest.mark.parametrize(
    ("commands", "text"),
    [
        (r"[(caf) -111 (\264) 444 (e au lait)] TJ", "café au lait"),
        (r"[(e) 444 (\264) -111 (tude)] TJ", "étude"),
        (r"[(un ) -111 (\250) 444 (uber)] TJ", "un über"),
        (r"[(fac) 416 (\270) -83 (ade)] TJ", "façade"),
        (r"(Emile wrote) Tj 2 3 Td (\264) Tj", "Émile wrote"),
        (r"(x^2 or ~a and 5\264 e) Tj", "x^2 or ~a and 5´ e"),
    ],
)
def test_an_overprinted_accent_joins_its_letter(commands, text):
    assert text_of(f"BT /F 12 Tf 50 700 Td {commands} ET") == text


def test_headings_are_larger_or_bold_and_head_their_passages():
    body = drawn(
        (50, 720, "Birds", 24),
        (50, 690, "1", 16),
        (80, 690, "Terns", 16),
        *column(50, 670, LEFT + RIGHT),
        (50, 570, "Weight", 12, "B"),
        (50, 556, "About 100 g."),
        (50, 530, "Never feed them.", 12, "B"),
    )
    page = page_of(pdf(body))
    assert page.text == (
        f"# Birds\n\n## 1 Terns\n\n{PROSE}\n\n### Weight\n\nAbout 100 g.\n\nNever feed them."
    )
    assert [each.heading for each in page.passages] == [
        "Birds > 1 Terns",
        "Birds > 1 Terns > Weight",
    ]


def test_an_indent_starts_a_paragraph_and_short_lines_stay_apart():
    first = [*LEFT[:2], "nearly every year of a very long life."]
    body = drawn(
        *column(50, 700, first),
        (65, 658, "Owls stay at home all the year"),
        (50, 644, "round."),
        *column(50, 600, ["Room 5", "200 Beach Road", "Dover"]),
    )
    assert text_of(body) == (
        f"{' '.join(first)}\n\nOwls stay at home all the year round.\n\n"
        "Room 5\n200 Beach Road\nDover"
    )


def test_lists_and_listings():
    body = drawn(
        *column(50, 700, ["•", "", "", "•"]),
        *column(70, 700, [*LEFT, "Wait."]),
        *column(50, 630, ["1. Ring it.", "2. Weigh it."]),
        (50, 590, "if far:", 10, "M"),
        (74, 578, "fly()", 10, "M"),
    )
    assert text_of(body) == (
        f"- {' '.join(LEFT)}\n- Wait.\n1. Ring it.\n2. Weigh it.\n\n```\nif far:\n    fly()\n```"
    )


@pytest.mark.parametrize(
    "commands",
    [
        drawn(*across(*table(700))),
        drawn(*(piece for each in table(700) for piece in each)),
        drawn(*(piece for each in table(700)[::-1] for piece in each)),
        "BT /F 12 Tf 14 TL 50 700 Td [(Plan) -3000 (Price) -3000 (Seats)] TJ T* "
        "[(Free) -3000 ($0) -4200 (1)] TJ T* [(Team) -2500 ($29)] TJ T* "
        "[(Pro) -3500 ($99) -3600 (50)] TJ ET",
    ],
    ids=["by row", "by column", "from the right", "a row in one go"],
)
def test_a_table_reads_as_rows_however_it_is_drawn(commands):
    assert text_of(commands) == TABLE


def test_a_cell_may_wrap():
    rows = [(50, 700, "Bird"), (150, 700, "Habit"), (400, 700, "Grams")]
    rows += [(50, 680, "Tern"), *column(150, 680, LEFT), (400, 680, "100")]
    rows += [(50, 625, "Owl"), *column(150, 632, RIGHT[:2]), (400, 625, "300")]
    assert text_of(drawn(*rows)).split("\n")[2:] == [
        f"| Tern | {' '.join(LEFT)} | 100 |",
        f"| Owl | {' '.join(RIGHT[:2])} | 300 |",
    ]


def test_cells_that_nearly_touch_are_parted_by_their_alignment():
    rows = [(50, 700, "Bird"), (150, 700, "Count"), (187, 700, "Sites")]
    rows += [(50, 686, "Tern"), (152, 686, "1,200"), (187, 686, "5")]
    assert text_of(drawn(*rows)).endswith("| Tern | 1,200 | 5 |")


@pytest.mark.parametrize(
    "commands",
    [
        drawn(
            *[(50, 700, "Bird"), (150, 700, "2023"), (189, 700, "2024")],
            *[(50, 686, "Tern"), (150, 686, "11,200"), (189, 686, "500")],
        ),
        "BT /F 12 Tf 14 TL 50 700 Td [(Bird) -5000 (2023) -1300 (2024)] TJ T* "
        "[(Tern) -4720 (11,200) -500 (500)] TJ ET",
    ],
    ids=["cell by cell", "a row in one go"],
)
def test_figures_as_close_as_words_are_cells(commands):
    assert text_of(commands).split("\n")[::2] == [
        "| Bird | 2023 | 2024 |",
        "| Tern | 11,200 | 500 |",
    ]


def test_a_spreadsheets_headers_stand_over_its_figures_whatever_is_drawn_last():
    rows = [(50, 700, "Bird"), (150, 700, "Count")]
    rows += [(50, 686, "Tern"), (220, 686, "5"), (50, 672, "Owl"), (220, 672, "7")]
    text = text_of(drawn(*rows[:2], *rows[3:], rows[2]))
    assert text == "| Bird | Count |\n| --- | --- |\n| Tern | 5 |\n| Owl | 7 |"


def test_two_columns_may_be_drawn_in_one_go_for_each_line():
    left = ["it is a little bit ill, till it fills its bill with a little krill"] * 3
    right = ["if it is still ill it will sit on its little hill in the still air"] * 3
    rows = " T* ".join(f"[({a}) -1500 ({b})] TJ" for a, b in zip(left, right, strict=True))
    assert text_of(f"BT /F 10 Tf 12 TL 50 700 Td {rows} ET") == " ".join(left + right)


def test_a_column_of_prose_beside_a_short_table():
    rows = [(330, 695, "Bird"), (400, 695, "Count"), (330, 681, "Tern"), (400, 681, "5")]
    text = text_of(drawn(*column(50, 700, [LEFT[0].lower()] * 10), *rows))
    assert (
        text
        == f"{' '.join([LEFT[0].lower()] * 10)}\n\n| Bird | Count |\n| --- | --- |\n| Tern | 5 |"
    )


def test_loose_lines_of_a_paragraph_are_no_table():
    loose = "[(nesting) -1168 (nesting) -1168 (nesting)] TJ T*"
    full = "[(nesting) -278 (nesting) -278 (nnn) -112 (nesting)] TJ T*"
    text = text_of(f"BT /F 12 Tf 14 TL 50 700 Td {full} {loose} {loose} ET")
    assert text.endswith(" nesting" * 6)


def test_a_displayed_fraction_stays_one():
    body = drawn((50, 700, "p ="), (72, 708, "a + b"), (82, 692, "4"))
    assert text_of(body) == "p = (a + b)/4"


@pytest.mark.parametrize(("shift", "text"), [(278, "a ≠ b"), (0, "a /= b")])
def test_an_overprinted_slash_negates_its_relation(shift, text):
    assert text_of(f"BT /F 12 Tf 50 700 Td [(a /) {shift} (= b)] TJ ET") == text


def test_a_header_that_is_drawn_last_does_not_pull_later_text_into_a_column():
    body = drawn(
        *column(50, 700, LEFT), *column(320, 700, RIGHT), (50, 640, "The end."), (50, 760, "Draft")
    )
    assert text_of(body) == f"Draft\n\n{PROSE}\n\nThe end."


def test_two_columns_of_sentences_under_a_header_are_a_table():
    asked = ["Question", "How far does a tern fly in a year?", "How much does a tern weigh?"]
    answered = ["Answer", "It flies some 70,000 km in all.", "It weighs about 100 g or so."]
    text = text_of(drawn(*across(column(50, 700, asked), column(320, 700, answered))))
    assert f"| {asked[2]} | {answered[2]} |" in text


@pytest.mark.parametrize("order", [across, lambda a, b: a + b, lambda a, b: b + a])
@pytest.mark.parametrize("offset", [0, 5])
def test_columns_are_read_one_after_the_other(order, offset):
    title = (150, 730, "How far the terns and the owls fly", 18)
    body = order(column(50, 700, LEFT), column(320, 700 - offset, RIGHT))
    assert text_of(drawn(title, *body)) == f"# {title[2]}\n\n{PROSE}"


def test_three_columns_under_a_wide_table():
    texts = [
        [f"the {word} column has line {n}" for n in range(4)] for word in ("1st", "2nd", "3rd")
    ]
    columns = across(*(column(50 + 170 * n, 600, each) for n, each in enumerate(texts)))
    text = text_of(drawn(*across(*table(700)), *columns))
    assert text.split() == [*TABLE.split(), *" ".join(map(" ".join, texts)).split()]


def test_a_page_may_lie_on_its_side():
    assert text_of("0 1 -1 0 792 0 cm", drawn(*across(*table(700)))) == TABLE


def test_a_line_up_the_margin_stays_whole_and_apart():
    stamp = "BT /F 12 Tf 0 1 -1 0 30 640 Tm (Draft 7 of 2024) Tj ET"
    assert text_of(stamp, lines(*LEFT, *RIGHT)) == f"{PROSE}\n\nDraft 7 of 2024"


def test_a_running_header_is_kept_once_and_page_numbers_not_at_all():
    pages = [
        drawn(
            (50, 760, "Tern Report 2024"),
            (50, 700, f"Colony {name} is well."),
            (50, 60, f"Total: {total}"),
            (300, 30, f"Page {number} of 9"),
        )
        for number, (name, total) in enumerate([("A", 512), ("B", 77), ("C", 9)], 4)
    ]
    page = page_of(pdf(*pages))
    assert [each.text for each in page.passages if each.marginal] == ["Tern Report 2024"]
    assert [each.text for each in page.passages if not each.marginal] == [
        "Colony A is well.\n\nTotal: 512",
        "Colony B is well.\n\nTotal: 77",
        "Colony C is well.\n\nTotal: 9",
    ]


def test_a_line_that_opens_a_few_pages_is_no_running_header():
    pages = [drawn((50, 740, top), (50, 700, "Text.")) for top in ["Note"] * 3 + list("ABCD")]
    assert not any(block.marginal for block in page_of(pdf(*pages)).blocks)


def test_a_tables_header_on_each_page_is_no_running_header():
    page = page_of(pdf(*[drawn(*across(*table(740)))] * 3))
    assert [each.text for each in page.passages] == [TABLE] * 3


def test_a_form_reads_as_labels_with_values():
    labels = drawn(
        (50, 700, "Name: ____________________ Age: ______"),
        (50, 650, "Town"),
        (70, 590, "Ringed"),
        (70, 550, "Weighed"),
        (50, 500, "Password"),
        (50, 460, "Species"),
    )
    tick = "/FT/Btn/AP<</N<</Yes 3 0 R/Off 3 0 R>>>>"
    fields = [
        "/FT/Tx/T(f1)/V(Ada L\\366w)/Rect[90 696 215 712]",
        "/FT/Tx/T(f2)/V(36)/Rect[255 696 300 712]",
        "/FT/Tx/T(f3)/V(Dover)/Rect[50 628 200 645]",
        f"{tick}/T(f4)/V/Yes/AS/Yes/Rect[50 588 62 600]",
        f"{tick}/T(f5)/V/Off/AS/Off/Rect[50 548 62 560]",
        "/FT/Tx/T(f6)/Ff 8192/V(secret)/Rect[120 496 300 512]",
        "/FT/Ch/T(f7)/Ff 131072/Opt[[(a)(Arctic)][(c)(Common)]]/V(c)/Rect[120 456 300 472]",
        "/FT/Tx/T(f8)/TU(Remarks)/V(None)/Rect[50 300 300 320]",
        "/FT/Tx/T(f9)/F 2/V(Hidden)/Rect[50 200 300 220]",
    ]
    assert page_of(pdf(labels, fields=fields)).text.split("\n\n") == [
        "Name: Ada Löw Age: 36",
        "Town: Dover",
        "☒ Ringed",
        "☐ Weighed",
        "Password",
        "Species: Common",
        "Remarks: None",
    ]

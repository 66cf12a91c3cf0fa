import pytest

from tests.support.documents import SENTENCE, STORY, URL, page_of, refusal_of

BOT = ("blocked", f"{URL} is blocked by a check for bots. Try another source.")
CONSENT = ("blocked", f"{URL} is blocked by a consent page. Try another source.")
LOGIN = ("login", f"Login required: {URL} asks to sign in. Try a public page.")
MISSING = ("not_found", f"{URL} says that the page was not found. Check the address.")
SHELL = ("needs_script", f"{URL} needs JavaScript to show its content. Try another source.")
SCRIPT = "<script src=a.js></script>"
PASSWORD = "<form><input name=user><input type=Password></form>"
SOME = f"<p>{SENTENCE}</p>" * 5


@pytest.mark.parametrize(
    ("html", "refusal"),
    [
        ("<title>Just a moment...</title><p>Enable JavaScript and cookies to continue", BOT),
        ("<title>Just a moment...</title><noscript>Enable JavaScript</noscript>", BOT),
        (f"<title>Just a moment...</title><p>Please enable JavaScript and cookies.{SOME}", BOT),
        (f"<title>Attention Required! | X</title><p>Sorry, you’ve been blocked{SOME}", BOT),
        (f"<title>a.test</title><p>We saw unusual traffic from your network.{SOME}", BOT),
        ("<title>My shop</title><p>Verify you are human.", BOT),
        ("<p>Un instant<form id=challenge-form></form>", BOT),
        (f"<h1>Before you continue to X</h1>{STORY}<button>Accept all</button>", CONSENT),
        ("<p>We use cookies.</p><input type=submit value='I agree'>", CONSENT),
        ("<div class=cookie-wall><p>We use cookies.</p><button>Accept</button></div>", CONSENT),
        (f"<title>Sign in · X</title>{SOME}{PASSWORD}", LOGIN),
        (f"<p>Mot de passe</p>{PASSWORD}", LOGIN),
        (PASSWORD, LOGIN),
        ("<h1>Log in</h1><p>Log in to continue.", LOGIN),
        ("<title>404 - Page not found</title><p>Nothing here.", MISSING),
        ("<p>Page not found.", MISSING),
        (f"<h1>Oops! That page can’t be found.</h1>{SOME}", MISSING),
        ("<h1>Seite nicht gefunden</h1>", MISSING),
        (f"<title>App</title><div id=root></div>{SCRIPT}", SHELL),
        (f"<h1>App</h1><div id=root></div>{SCRIPT}", SHELL),
        (f"<h1>App</h1><div id=app><div> </div> </div>{SCRIPT}", SHELL),
        (f"<h1>App</h1><div id=__next></div>{SCRIPT}", SHELL),
        (f"<h1>Page not found</h1><p>Sorry. {SENTENCE * 2}", MISSING),
        (
            "<p>We use cookies.</p><input type=submit><button><b>Allow</b><b>all</b></button>",
            CONSENT,
        ),
        (f"<nav><a href=/>Home</a></nav><p>Loading...</p>{SCRIPT}", SHELL),
        ("<h1>App</h1><p>Loading your report… Please wait.", SHELL),
        ("<p>You need to enable JavaScript to run this app.", SHELL),
        ("<noscript>You need to enable JavaScript to run this app.</noscript>", SHELL),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else value[0],
)
def test_a_wall_is_no_source(html, refusal):
    assert refusal_of(html) == refusal


@pytest.mark.parametrize(
    "html",
    [
        f"{SOME}{PASSWORD}",
        f"<h1>Log in</h1>{STORY}{PASSWORD}",
        "<h1>Log in</h1><input>",
        "<h1>Log in</h1><input type=email>",
    ],
)
def test_a_login_page_is_known_by_its_address_too(html):
    url = "https://a.test/login?next=/report"
    message = f"Login required: {url} asks to sign in. Try a public page."
    assert refusal_of(html, url=url) == ("login", message)


@pytest.mark.parametrize(
    "html",
    [
        f"<h1>v1</h1><p>Limit 5</p>{SCRIPT}",
        f"<h1>Limit 5</h1>{SCRIPT}",
        f"<title>Just a moment...</title><p>Enable JavaScript and cookies{STORY}Limit 5",
        f"<h1>How walls work</h1><p>They say: verify you are human.{SOME}Limit 5",
        "<h1>Walls</h1><p>They say “Verify you are human”. Limit 5",
        f"<h1>404 Not Found</h1>{SOME}Limit 5",
        f"<h1>403 Forbidden</h1><p>{SENTENCE} Limit 5",
        "<h1>Fixing 404 errors</h1><p>Limit 5",
        f"<header>{PASSWORD}</header><h1>v1</h1><p>Limit 5",
        f"<nav>{PASSWORD}</nav><aside>{PASSWORD}</aside><footer>{PASSWORD}</footer><p>Limit 5",
        '<h1>Walls</h1><p>They say "Verify you are human". Limit 5',
        "<h1>Log in</h1><input name=search><p>Limit 5",
        "<h1>Consent</h1><p>Both sides agree. Limit 5",
        f"<h1>Login</h1>{STORY}{PASSWORD}Limit 5",
        "<p>Limit 5</p><div id=cookie-bar>We use cookies. <button>Accept</button></div>",
        "<h1>Consent</h1><p>Limit 5",
        "<p>Loading takes a second. Limit 5",
        f"<h1>Loading</h1><p>Limit 5</p>{SCRIPT}",
    ],
    ids=lambda html: html[:40],
)
def test_a_page_that_resembles_a_wall_is_read(html):
    assert page_of(html).text.endswith("Limit 5")


@pytest.mark.parametrize(
    ("markdown", "cause"),
    [
        ("# Just a moment...\n\nEnable JavaScript and cookies to continue", "blocked"),
        ("# Before you continue\n\nWe use cookies.\n\n**Accept all** Reject all", "blocked"),
        ("# Sign in\n\nEmail\n\nPassword\n\n[Forgot password?](/reset)", "login"),
        ("# Page not found\n\n[Home](/)", "not_found"),
        ("# Shop\n\nLoading...", "needs_script"),
    ],
)
def test_a_wall_in_markdown_is_no_source_unless_it_is_the_users_own_file(markdown, cause):
    assert refusal_of(markdown, "text/markdown")[0] == cause
    assert page_of(markdown, "text/markdown", "docs:a.md").text.startswith("# ")


@pytest.mark.parametrize(
    "markdown", ["# Sign in\n\nCall `login` with a password.", "# Terns", "# Consent\n\nWe agree."]
)
def test_a_short_note_in_markdown_is_no_wall(markdown):
    assert page_of(markdown, "text/markdown").text == markdown


def test_a_guide_to_logging_in_is_read_at_a_login_address():
    url = "https://a.test/docs/login"
    assert page_of("<h1>Log in</h1><p>Limit 5<input type=checkbox>", url=url).title == "Log in"
    assert page_of("# Log in\n\nLimit 5", "text/markdown", url).title == "Log in"


def test_the_stronger_the_signs_the_more_text_a_wall_may_have():
    cases = [
        ("<title>403 Forbidden</title>", "", 100, BOT),
        ("<title>My shop</title>", "Verify you are human.", 300, BOT),
        ("<title>Just a moment...</title>", "Verify you are human.", 1000, BOT),
        (PASSWORD, "", 100, LOGIN),
        ("<title>Log in</title>", "Log in to continue.", 300, LOGIN),
        (f"<title>Log in</title>{PASSWORD}", "", 1000, LOGIN),
        ("<button>Accept</button>", "We use cookies.", 300, CONSENT),
        ("<title>Your privacy</title><button>Accept</button>", "", 3000, CONSENT),
        ("<title>Not found</title>", "", 100, MISSING),
        ("<title>Not found</title>", "Go back.", 1000, MISSING),
        ("", "Loading", 300, SHELL),
    ]
    for markup, start, longest, refusal in cases:
        text = start.ljust(longest, ".")
        assert refusal_of(f"{markup}<p>{text}") == refusal
        assert page_of(f"{markup}<p>{text}.").text == f"{text}."

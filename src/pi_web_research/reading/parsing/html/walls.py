"""Walls: a check for bots, a login, "not found" or an empty app, shown in place of the page.

Wording alone never decides, since articles discuss all of these. A wall also has little text.
"""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from pi_web_research.reading.parsing.html.tree import Element, Index
from pi_web_research.types.errors import ReadError

# Lengths of a page's text, in characters.
_BARE = 100  # A heading and a few words.
_SHORT = 300  # A sentence or two: room for a notice and no more.
_WALL = 1000  # Walls explain themselves in a few paragraphs at most.
LONGEST_WALL = 3000  # Consent pages list their purposes at length.

_SEPARATOR = re.compile(r" [|·•»–—-] |: ")
_BOT_TITLE = re.compile(
    r"just a moment|one moment,? please|attention required|access (?:to this page has been )?denied"
    r"|(?:human|bot|security) (?:verification|check(?:point)?)|are you a (?:robot|human)"
    r"|robot check|robot or human|pardon our interruption|request (?:rejected|blocked)"
    r"|(?:verify(?:ing)?|making sure) (?:that )?you(?: are|'re) (?:human|not a bot)|captcha"
    r"|checking your browser|client challenge|ddos-guard|(?:403 )?forbidden|too many requests"
)
_BOT_TEXT = re.compile(
    r"enable javascript and cookies|checking (?:your browser|if the site connection)"
    r"|(?:verify|verifying|confirm|prove|make sure) (?:that )?you(?: are|'re) "
    r"(?:a human|human|not a (?:ro)?bot)"
    r"|unusual traffic from your|you(?: have|'ve) been blocked|incapsula incident"
    r"|complete the (?:security check|captcha)|enable js and disable any ad ?blocker"
    r"|you don't have permission to access|press (?:&|and) hold to confirm"
)
_CHALLENGE_IDS = ("#challenge-form", "#challenge-error-text", "#px-captcha")
_CHALLENGE_FRAME = re.compile(r"captcha-delivery|_Incapsula_")
_CONSENT_TITLE = re.compile(
    r"before you continue.*|(?:we (?:value|respect|care about) )?your privacy(?: choices)?"
    r"|(?:cookie |privacy )?consent(?: required)?|(?:we use|this (?:web)?site uses) cookies"
    r"|cookie (?:settings|preferences|notice)|bevor sie .*"
    r"|avant d'accéder.*|antes de (?:ir|continuar).*"
)
_CONSENT_TEXT = re.compile(r"\b(?:we|site|website|partners) uses? cookies|accept (?:all )?cookies")
_ACCEPT = re.compile(r"accept|agree|allow all|akzeptier|zustimm|acept|aceit|accett")
_ACCEPT_LABEL = re.compile(r"\b(?:accept|allow) all\b")
_PASSWORD_LABEL = re.compile(r"forgot (?:your )?password\?")
_LOGIN_WORDS = r"(?:log|sign)[ _-]?(?:in|on)"
_LOGIN_TITLE = re.compile(
    rf"(?:please )?{_LOGIN_WORDS}(?: (?:to|or|with) .*| required)?|authentication required"
    r"|anmelden|anmeldung|connexion|iniciar sesión|entrar|войти|вход|登录|ログイン"
)
_LOGIN_PATH = re.compile(rf"/(?:{_LOGIN_WORDS}|auth|authorize|sso)\b", re.IGNORECASE)
_LOGIN_TEXT = re.compile(
    rf"{_LOGIN_WORDS} to (?:continue|view|see|read|access)|you must (?:be logged|log|sign) in"
)
_MISSING_TITLE = re.compile(
    r"(?:(?:oops|sorry|uh oh|error|404)\W*)*+"
    r"(?:(?:th(?:is|e|at) )?(?:page|file|article|content|post)"
    r"(?: you(?: are|'re| were) looking for| you requested)? (?:(?:was |is )?not found"
    r"|(?:could not|couldn't|cannot|can't) be found|does(?: not|n't) exist|no longer exists)"
    r"|(?:not|nothing) found|we (?:could not|couldn't|cannot|can't) find th\w+ page.*)(?:\W*404)?"
    r"|(?:error )?404(?: error| page)?|seite nicht gefunden|page (?:introuvable|non trouvée)"
    r"|página (?:no|não) encontrada|страница не найдена|页面(?:不存在|未找到)"
    r"|ページが見つかりません"
)
_SHELL_TEXT = re.compile(
    r"(?:(?:loading|please wait|redirecting|one moment)\b(?:(?: \w++){1,3} ?(?:\.\.\.|…))?\W*+)+"
    r"|.{0,120}(?:(?:enable|turn on|activate) javascript|without javascript enabled"
    r"|(?:app|application|site|page) (?:requires|needs) javascript"
    r"|javascript (?:is (?:required|disabled|not available)|must be enabled)).{0,160}"
)
_FORWARDING_TEXT = re.compile(
    r"redirect|forward|moved|click here|frames|weiterge?leit|redirig|redirecion|跳转|перенаправ",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class WallSigns:
    """What the markup shows, gathered before scripts and forms are removed."""

    has_script: bool
    has_challenge: bool
    has_password: bool
    has_field: bool
    has_accept: bool
    has_mount: bool


def gather_signs(index: Index) -> WallSigns:
    """The signs of a wall in an untouched tree."""
    root = index.root
    inputs = [field for field in root.iter("input") if not _is_in_margin(field)]
    kinds = {field.get("type", "text").lower() for field in inputs}
    labels = [field.get("value", "") for field in inputs if field.get("type") == "submit"]
    labels += [text for button in root.iter("button") for text in button.itertext()]
    mounts = (
        e for name in ("#root", "#app", "#__next") for e in index.named(name) if e.tag == "div"
    )
    return WallSigns(
        has_script=next(root.iter("script", "noscript"), None) is not None,
        has_challenge=any(map(index.named, _CHALLENGE_IDS))
        or any(_CHALLENGE_FRAME.search(frame.get("src", "")) for frame in root.iter("iframe"))
        or any("_cf_chl_opt" in (script.text or "") for script in root.iter("script")),
        has_password="password" in kinds,
        has_field=bool(kinds & {"text", "email"}),
        has_accept=bool(_ACCEPT.search(" ".join(labels).lower())),
        has_mount=any(not any(map(str.strip, mount.itertext())) for mount in mounts),
    )


def _is_in_margin(field: Element) -> bool:
    return next(field.iterancestors("header", "nav", "aside", "footer"), None) is not None


def is_shell(text: str) -> bool:
    """Whether the text is nothing, or only says to wait or to turn scripts on."""
    return not text or (len(text) <= _SHORT and bool(_SHELL_TEXT.fullmatch(text.lower())))


def only_forwards(text: str) -> bool:
    """Whether the text may only be saying that the content is elsewhere."""
    return len(text) <= _SHORT and bool(_FORWARDING_TEXT.search(text))


def awaits_script(text: str, signs: WallSigns) -> bool:
    """Whether the text is only a few words around the place that a script was to fill."""
    return signs.has_mount and len(text) <= _BARE


def find_wall(url: str, headlines: list[str], text: str, signs: WallSigns) -> ReadError | None:
    """Why the page is no source, given its title and first heading, and its content on one line."""
    if len(text) > LONGEST_WALL:
        return None
    text = _folded(text)
    parts = [p.strip(" .…!?") for h in headlines for p in _SEPARATOR.split(_folded(h[:_SHORT]))]
    if _is_bot_wall(parts, text, signs):
        return ReadError(f"{url} is blocked by a check for bots. Try another source.", "blocked")
    if _is_login(url, parts, text, signs):
        return ReadError(f"Login required: {url} asks to sign in. Try a public page.", "login")
    if _is_consent(parts, text, signs):
        return ReadError(f"{url} is blocked by a consent page. Try another source.", "blocked")
    if _is_missing(parts, text):
        return ReadError(f"{url} says that the page was not found. Check the address.", "not_found")
    if _needs_script(parts, text, signs):
        message = f"{url} needs JavaScript to show its content. Try another source."
        return ReadError(message, "needs_script")
    return None


def find_wall_in_text(url: str, title: str, text: str) -> ReadError | None:
    """As `find_wall`, for a page whose markup is gone, so that its words are the only signs."""
    words = _folded(text)
    signs = WallSigns(
        has_script=False,
        has_challenge=False,
        has_password=bool(_PASSWORD_LABEL.search(words)),
        has_field=False,
        has_accept=bool(_ACCEPT_LABEL.search(words)),
        has_mount=False,
    )
    return find_wall(url, [title], text, signs)


def _folded(text: str) -> str:
    return text.lower().replace("’", "'")


def _titled(pattern: re.Pattern[str], parts: list[str]) -> bool:
    return any(map(pattern.fullmatch, parts))


def _is_bot_wall(parts: list[str], text: str, signs: WallSigns) -> bool:
    titled = _titled(_BOT_TITLE, parts)
    worded = bool(_BOT_TEXT.search(text))
    if len(text) <= _SHORT:
        # A help page may be titled "403 Forbidden" too, but has more text and no script.
        bare = len(text) <= _BARE or signs.has_script
        return (titled and bare) or signs.has_challenge or (worded and not _quotes(text))
    untitled = not any(" " in part for part in parts)
    return len(text) <= _WALL and worded and (titled or untitled or signs.has_challenge)


def _quotes(text: str) -> bool:
    """A page that puts a wall's words in quotation marks is about the wall."""
    return any(text[: match.start()].endswith(('"', "“")) for match in _BOT_TEXT.finditer(text))


def _is_login(url: str, parts: list[str], text: str, signs: WallSigns) -> bool:
    titled = _titled(_LOGIN_TITLE, parts)
    placed = bool(_LOGIN_PATH.search(urlsplit(url).path))
    if len(text) > _WALL:
        return signs.has_password and titled and placed
    worded = bool(_LOGIN_TEXT.search(text))
    if signs.has_password:
        return titled or placed or worded or len(text) <= _BARE
    return titled and ((placed and signs.has_field) or (worded and len(text) <= _SHORT))


def _is_consent(parts: list[str], text: str, signs: WallSigns) -> bool:
    if not signs.has_accept:
        return False
    if _titled(_CONSENT_TITLE, parts) or not (text or signs.has_mount):
        return True
    return len(text) <= _SHORT and bool(_CONSENT_TEXT.search(text))


def _is_missing(parts: list[str], text: str) -> bool:
    if len(text) <= _BARE and _titled(_MISSING_TITLE, [*parts, text.strip(" .!")]):
        return True
    # A reference page about the status has the same title, but does not apologise.
    sorry = re.search(
        r"sorry|oops|looking for|you requested|requested url|home ?page|go back", text
    )
    return len(text) <= _WALL and bool(sorry) and _titled(_MISSING_TITLE, parts)


def _needs_script(parts: list[str], text: str, signs: WallSigns) -> bool:
    if not text:
        return signs.has_script
    for part in parts:
        text = text.removeprefix(part).strip()
    if not text:
        return signs.has_script and (signs.has_mount or any(p and is_shell(p) for p in parts))
    return is_shell(text)

"""What the declarations of one CSS rule, or one `style` attribute, do to text."""

import re
from collections.abc import Mapping
from typing import Literal

Declarations = Mapping[str, str]
Look = Literal["s", "sup", "sub", "shifted", "cents", "denominator"]

_DECLARATION = re.compile(r"(?:^|;)([\w-]++):([^;!]*+)(!important)?")
_NOTHING = re.compile(r"0(?:\.0++)?[a-z%]*+|(?:1|0?\.\d++)p[xt]|0?\.0[0-4]\d*+(?:r?em)?")
_FAR_OFF = re.compile(r"-(?:(?:999|\d{4,})[a-z%]*|\d{3}(?:r?em|v[wh]))")
_OFFSETS = ("left", "right", "top", "text-indent", "margin-left", "margin-top")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?,?){4}\)|inset\(50%\)")
_SHRUNK = re.compile(r"scale[xy]?\(0(?:,0)?\)")
_UPWARDS = re.compile(r"(?:text-)?top|[0.]*+[1-9]")
_MOTION = ("transition", "animation", "will-change", "-webkit-transition", "-webkit-animation")
_SIDES = {"height": "overflow-y", "width": "overflow-x"}
_CLEAR = re.compile(r"transparent|(?:rgb|hsl)a?\((?:(?:[^,]*,){3}|.*/)0(?:\.0+)?%?\)|#\w{6}00")
WHITE = "#ffffff"
_COLOURS = {"white": WHITE, "black": "#000000"}
_RGB = re.compile(r"rgba?\((\d{1,3}),(\d{1,3}),(\d{1,3})(?:,1)?\)")


def declarations_of(style: str) -> Declarations:
    """The value that wins for each property, in lower case and without spaces."""
    found = _DECLARATION.findall("".join(style.lower().split()))
    return {name: value for name, value, _ in sorted(found, key=lambda each: each[2])}


def conceals(style: Declarations) -> bool:
    """Whether the element is not drawn, or is drawn where nobody can look."""
    return (
        style.get("display") == "none"
        or style.get("visibility") in ("hidden", "collapse")
        or style.get("content-visibility") == "hidden"
        or any(_FAR_OFF.fullmatch(style[side]) for side in _OFFSETS if side in style)
        or any(_CLIPPED.fullmatch(style[name]) for name in ("clip", "clip-path") if name in style)
    )


def fades(style: Declarations) -> bool:
    """Whether the element is transparent or shrunk to a point, as it also is before it fades in."""
    return _is_nothing(style, "opacity") or bool(_SHRUNK.fullmatch(style.get("transform", "")))


def collapses(style: Declarations) -> bool:
    """Whether the element's box has no room, and cuts off what does not fit."""
    for side, overflow in _SIDES.items():
        is_cut = style.get(overflow, style.get("overflow")) in ("hidden", "clip")
        if is_cut and (_is_nothing(style, side) or _is_nothing(style, f"max-{side}")):
            # These give it room all the same, as in the frame of a video.
            room = (name for name in style if name.startswith(("padding", "flex", f"min-{side}")))
            return all(_is_nothing(style, name) for name in room)
    return False


def blanks(style: Declarations) -> bool:
    """Whether letters have no size or no colour. An inner element may give them both again."""
    is_clear = _CLEAR.fullmatch(style.get("color", "")) and not any(
        name.endswith(("background-clip", "text-stroke", "text-shadow")) for name in style
    )
    return bool(is_clear) or _is_nothing(style, "font-size")


def is_white_on_white(style: Declarations) -> bool:
    """Whether the style makes both the letters and their background white."""
    return colour(style.get("color", "")) == WHITE == colour(background_of(style) or "")


def moves(style: Declarations) -> bool:
    """Whether the style is the start of an animation."""
    is_displaced = "transform" in style and _is_nothing(style, "opacity")
    return is_displaced or any(name.startswith(_MOTION) for name in style)


def look_in(style: Declarations) -> Look | None:
    """Whether text is struck, raised or lowered. What is only shifted up may be just aligned."""
    if "line-through" in style.get("text-decoration-line", style.get("text-decoration", "")):
        return "s"
    position = style.get("vertical-align", "")
    if position in ("super", "sub"):
        return "sup" if position == "super" else "sub"
    is_up = _UPWARDS.match(position) or style.get("top", "").startswith("-")
    return "shifted" if is_up and "font-size" in style else None


def background_of(style: Declarations) -> str | None:
    """The picture or the colour behind the text, if the style gives one."""
    return style.get("background-image") or style.get("background-color") or style.get("background")


def colour(value: str) -> str:
    """One spelling for the common ways to write a colour."""
    value = value.lower()
    if channels := _RGB.fullmatch(value):
        return "#" + "".join(f"{int(channel):02x}" for channel in channels.groups())
    if len(value) == len("#fff") and value[0] == "#":
        return "#" + "".join(digit * 2 for digit in value[1:])
    return _COLOURS.get(value, value)


def _is_nothing(style: Declarations, name: str) -> bool:
    return bool((value := style.get(name)) and _NOTHING.fullmatch(value))

// Copies a rendered page as HTML that needs no style sheet and no script to be understood.
//
// What the browser does not show is marked with a style, and the HTML parser then leaves it out.
// It is not removed here, because the parser does read some of it: a closed tab, an icon's label
// and a formula's source.
(maxLength) => {
  const UNSEEN = "clip:rect(0,0,0,0)";
  const LEFT_OUT = 'style, noscript, template, link[rel~="stylesheet" i], meta[http-equiv]';
  // The parser takes these classes to hide an element, even though a style sheet may overrule them.
  const HIDING_CLASS =
    /^(d-none|(is-|visually-?)?hidden|hide|invisible|sr-only|opacity-0|(max-)?h-0)$/;
  const CLIPPED_AWAY = /^(rect\(([01]px,? ?){4}\)|inset\((50|100)%\)|circle\(0(px|%)?[ )])/;
  // Text that a style sheet adds counts when it is a word, a figure or a unit, and not an ornament.
  const MEANINGFUL = /[\p{L}\p{N}\p{Sc}%✓✔✗✘]/u;
  // No window is this wide, and no table either.
  const FAR_RIGHT = 9000;
  // A frame at least this wide and tall holds a document. Adverts and videos are smaller.
  const LARGE_FRAME = 600;

  const copies = document.implementation.createHTMLDocument("");
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const colours = new Map();
  const unreadFrames = [];

  // [red, green, blue, alpha] from 0 to 255, for a colour in any notation.
  function channels(colour) {
    if (!colours.has(colour)) {
      pixel.clearRect(0, 0, 1, 1);
      pixel.fillStyle = colour;
      pixel.fillRect(0, 0, 1, 1);
      colours.set(colour, [...pixel.getImageData(0, 0, 1, 1).data]);
    }
    return colours.get(colour);
  }

  // The colour behind an element's text; null when a picture or a blend makes it unknown.
  function backgroundOf(style, outer) {
    const own = channels(style.backgroundColor);
    if (style.backgroundImage !== "none") return null;
    return own[3] === 255 ? own : own[3] === 0 ? outer : null;
  }

  // Whether a picture or a positioned box, which are not the text's ancestors, may be behind it.
  function isOverSomething(element, box) {
    const x = box.left + box.width / 2, y = box.top + box.height / 2;
    const stack = element.getRootNode().elementsFromPoint(x, y);
    const hasLayer = (each) => ["::before", "::after"].some(
      (side) => getComputedStyle(each, side).position === "absolute");
    return !stack.length || stack.some((each) => !each.contains(element) || hasLayer(each));
  }

  function hasNoInk(element, style, box, background) {
    if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth)) return false;
    const ink = channels(style.webkitTextFillColor);
    // A gradient headline has clear letters, through which its background shows.
    if (ink[3] < 13) return background !== null;
    const blendsIn = background && [0, 1, 2].every((i) => Math.abs(ink[i] - background[i]) < 8);
    return blendsIn && !isOverSomething(element, box);
  }

  function isTextUnseen(node, place) {
    const { element, style, scrolledX, scrolledY } = place;
    if (style.visibility !== "visible" && !place.isMarked) return true;
    if (parseFloat(style.fontSize) < 2) return true;
    const range = node.ownerDocument.createRange();
    range.selectNodeContents(node);
    if (!range.getClientRects().length) return false;  // As in a closed tab, or an <option>.
    const box = range.getBoundingClientRect();
    // A page or a table that is written from right to left overflows to the left.
    const leftEdge = style.direction === "rtl" ? -FAR_RIGHT / 2 : 0;
    return box.height < 2 || box.right + scrolledX < leftEdge || box.bottom + scrolledY < 0
      || box.left > FAR_RIGHT || hasNoInk(element, style, box, place.background);
  }

  // The style that marks the element as hidden, or "" if it is not.
  function hidingStyle(element, style) {
    if (style.display === "none") return "display:none";
    if (element.matches("html, body") || style.display === "contents") return "";
    const box = element.getBoundingClientRect();
    const isClipped = CLIPPED_AWAY.test(style.clipPath)
      || (/absolute|fixed/.test(style.position) && CLIPPED_AWAY.test(style.clip));
    const hasBox = element.getClientRects().length && style.display !== "inline";
    const hasNoRoom = (hasBox || element.localName === "iframe")
      && ((box.height < 2 && style.overflowY !== "visible")
        || (box.width < 2 && style.overflowX !== "visible"));
    if (isClipped || hasNoRoom || style.contentVisibility === "hidden") return UNSEEN;
    const isFaded = style.opacity < 0.05 || /opacity\(0\)/.test(style.filter);
    const isInvisible = style.visibility !== "visible" && ![...element.querySelectorAll("*")].some(
      (inner) => getComputedStyle(inner).visibility === "visible");
    // Below the window, it may be waiting to fade in on scrolling. The parser knows the signs.
    if (box.top >= innerHeight) return isFaded ? "opacity:0" : isInvisible ? "visibility:hidden" : "";
    return isFaded || isInvisible ? UNSEEN : "";
  }

  // The styles that change what text means: a struck price, an exponent, a list's letters.
  function meaningfulStyles(element, style, outerStyle) {
    const styles = [];
    if (style.textDecorationLine.includes("line-through") && !element.matches("s, del, strike")) {
      styles.push("text-decoration:line-through");
    }
    if (/^(super|sub)$/.test(style.verticalAlign) && !element.matches("sup, sub")) {
      styles.push(`vertical-align:${style.verticalAlign}`);
    } else if (outerStyle && parseFloat(style.fontSize) < parseFloat(outerStyle.fontSize)) {
      styles.push(`font-size:${style.fontSize}`);
      if (style.display.startsWith("inline")) styles.push(`vertical-align:${style.verticalAlign}`);
      if (style.position === "relative") styles.push(`top:${style.top}`);
    }
    if (element.localName === "ol") styles.push(`list-style-type:${style.listStyleType}`);
    if (element.localName === "span" && style.display !== "inline") {
      styles.push(`display:${style.display}`);
    }
    if (element.style?.top) styles.push(`top:${element.style.top}`);  // KaTeX stacks boxes by it.
    return styles;
  }

  function generatedText(element, side) {
    const style = getComputedStyle(element, side);
    const text = /^"([^"\\]*)"$/.exec(style.content)?.[1] ?? "";
    const isShown = () => style.display !== "none" && style.visibility === "visible"
      && style.opacity > 0.05 && !/absolute|fixed/.test(style.position)
      && parseFloat(style.fontSize) >= 2 && channels(style.color)[3] > 0
      && !/icon|symbol/i.test(style.fontFamily);
    return MEANINGFUL.test(text) && isShown() ? text : "";
  }

  // The children as they are drawn: through shadow roots, slots and frames of the same origin.
  function drawnChildren(element) {
    if (element.localName === "script") {
      return /ld\+json|math\/tex/i.test(element.type) ? element.childNodes : [];
    }
    if (element.localName === "iframe") return element.contentDocument?.body?.childNodes ?? [];
    const slotted = element.localName === "slot" ? element.assignedNodes() : [];
    return slotted.length ? slotted : (element.shadowRoot ?? element).childNodes;
  }

  // A frame of another origin is closed to this script.
  function isUnreadFrame(element) {
    return element.localName === "iframe" && /^https?:/.test(element.src) && !element.contentDocument
      && Math.min(element.clientWidth, element.clientHeight) >= LARGE_FRAME;
  }

  function emptyCopy(element) {
    const isFilledFrame = element.localName === "iframe" && drawnChildren(element).length;
    if (isFilledFrame) return copies.createElement("div");
    if (element.localName === "slot") return copies.createElement("span");
    const copy = copies.importNode(element, false);
    if (element.localName === "input") copy.toggleAttribute("checked", element.checked);
    if (element.localName === "option") copy.toggleAttribute("selected", element.selected);
    if (element.ownerDocument !== document && element.matches("a[href]")) {
      copy.setAttribute("href", element.href);  // It was relative to the frame's address.
    }
    return copy;
  }

  function copyText(node, place) {
    if (!node.data.trim() || place.isVerbatim || !isTextUnseen(node, place)) return node.data;
    const marked = copies.createElement("span");
    marked.setAttribute("style", UNSEEN);
    marked.append(node.data);
    return marked;
  }

  // `outer` describes the parent: its style, its background, and how far it has been scrolled.
  function copyElement(element, outer) {
    const copy = emptyCopy(element);
    const style = getComputedStyle(element);
    const isVerbatim = outer.isVerbatim || element.matches("head, script, textarea, math *, svg *");
    const hiding = isVerbatim ? "" : hidingStyle(element, style);
    if (!isVerbatim) {
      const styles = hiding ? [hiding] : meaningfulStyles(element, style, outer.style);
      if (styles.length) copy.setAttribute("style", styles.join(";"));
      else copy.removeAttribute("style");
    }
    if (!isVerbatim && !hiding) {
      if (isUnreadFrame(element)) unreadFrames.push(element.src);
      copy.removeAttribute("hidden");
      const classes = [...copy.classList].filter((name) => HIDING_CLASS.test(name));
      if (classes.length) copy.classList.remove(...classes);
    }
    const place = {
      element, style, isVerbatim,
      isMarked: outer.isMarked || (Boolean(hiding) && style.visibility !== "visible"),
      background: backgroundOf(style, outer.background),
      scrolledX: outer.scrolledX + element.scrollLeft,
      scrolledY: outer.scrolledY + element.scrollTop,
    };
    if (!isVerbatim) copy.append(generatedText(element, "::before"));
    for (const child of drawnChildren(element)) {
      if (child.nodeType === Node.TEXT_NODE) copy.append(copyText(child, place));
      else if (child.nodeType === Node.ELEMENT_NODE && !child.matches(LEFT_OUT)) {
        copy.append(copyElement(child, place));
      }
    }
    if (!isVerbatim) copy.append(generatedText(element, "::after"));
    return copy;
  }

  for (const animation of document.getAnimations()) {
    // A fade-in is read as it will end. An endless animation has no end to skip to.
    if (animation.playbackRate && Number.isFinite(animation.effect?.getComputedTiming().endTime)) {
      animation.finish();
    }
  }
  const root = document.documentElement;
  const isDark = /^(only )?dark( only)?$/.test(getComputedStyle(root).colorScheme)
    || document.querySelector('meta[name="color-scheme" i][content="dark" i]');
  const background = isDark ? null : [255, 255, 255, 255];
  const copy = copyElement(root, { background, scrolledX: 0, scrolledY: 0 });
  const html = `<!doctype html>${copy.outerHTML}`.slice(0, maxLength);
  return { url: location.href, html, unreadFrame: unreadFrames[0] ?? "" };
}

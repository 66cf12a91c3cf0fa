// Runs before a page's own scripts, and keeps track of whether they are still at work.
(() => {
  // A page may fill itself in after a short wait. A longer timer is a slide show or a log-out.
  const LONGEST_WAIT = 3000;
  const timers = new Set();
  let lastChange = 0;
  const noteChange = () => { lastChange = performance.now(); };

  const changes = new MutationObserver(noteChange);
  const watch = (root) => changes.observe(root, {
    subtree: true, childList: true, characterData: true, attributeFilter: ["class", "hidden"],
  });
  watch(document);

  // A closed shadow root shows its text like any other, but could not be copied.
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, { ...options, mode: "open" });
    watch(root);
    return root;
  };

  for (const kind of ["Timeout", "Interval"]) {
    const set = window[`set${kind}`];
    const clear = window[`clear${kind}`];
    window[`set${kind}`] = (callback, delay, ...rest) => {
      if (typeof callback !== "function" || delay > LONGEST_WAIT) {
        return set(callback, delay, ...rest);
      }
      const timer = set(() => {
        if (kind === "Timeout") timers.delete(timer);
        noteChange();
        callback.apply(window, rest);
      }, delay);
      timers.add(timer);
      return timer;
    };
    window[`clear${kind}`] = (timer) => {
      timers.delete(timer);
      clear(timer);
    };
  }

  // Milliseconds for which the page has been at rest, or -1 while it is still being loaded.
  window.piWebResearchIdleTime = () => {
    if (document.readyState !== "complete") return -1;
    return timers.size || !document.body?.innerText.trim() ? 0 : performance.now() - lastChange;
  };
})();

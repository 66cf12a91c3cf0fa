"""Word's styles, from which a paragraph or a run takes the settings that it does not state."""

from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.markup import TRUE, is_on, value_of
from pi_web_research.reading.parsing.office.package import Package


class WordStyles:
    def __init__(self, package: Package, main: str) -> None:
        roots = [package.xml(name) for name in package.related(main, "styles")]
        styles = [style for root in roots for style in root.iter("{*}style")]
        self._styles = {value_of(style, attribute="styleId"): style for style in styles}
        self._default = next(
            (
                identifier
                for identifier, style in self._styles.items()
                if value_of(style, attribute="default") in TRUE
                and value_of(style, attribute="type") == "paragraph"
            ),
            None,
        )
        self._found: dict[tuple[str | None, str], Element | None] = {}

    def of_paragraph(self, paragraph: Element, path: str) -> Element | None:
        """The setting at a path such as `{*}outlineLvl`: the paragraph's own, or its style's."""
        path = f"{{*}}pPr/{path}"
        own = paragraph.find(path)
        return self._inherited(self._style_of(paragraph), path) if own is None else own

    def of_run(self, run: Element, name: str) -> Element | None:
        """A setting such as `vanish`: the run's own, or from its style, paragraph or table."""
        path = f"{{*}}rPr/{{*}}{name}"
        if (own := run.find(path)) is not None:
            return own
        paragraph = next(run.iterancestors("{*}p"), None)
        table = next(run.iterancestors("{*}tbl"), None)
        styles = (
            value_of(run, "{*}rPr/{*}rStyle"),
            self._style_of(paragraph),
            value_of(table, "{*}tblPr/{*}tblStyle"),
        )
        found = (self._inherited(style, path) for style in styles)
        return next((setting for setting in found if setting is not None), None)

    def hides(self, run: Element) -> bool:
        """Whether the run is marked as hidden, or set in letters of one point or less."""
        half_points = value_of(self.of_run(run, "sz"))
        return is_on(self.of_run(run, "vanish")) or half_points in ("0", "1", "2")

    def _style_of(self, paragraph: Element | None) -> str | None:
        return value_of(paragraph, "{*}pPr/{*}pStyle") or self._default

    def _inherited(self, style: str | None, path: str) -> Element | None:
        """The setting in a style, or in the nearest of those that it is based on."""
        if (style, path) not in self._found:
            self._found[style, path] = None  # This also ends a circle of styles.
            if style and (element := self._styles.get(style)) is not None:
                found = element.find(path)
                if found is None:
                    found = self._inherited(value_of(element, "{*}basedOn"), path)
                self._found[style, path] = found
        return self._found[style, path]

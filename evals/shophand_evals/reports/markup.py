"""Builds pages as trees, so that whatever a person, a listing or a model wrote stays text."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from shophand.fencing import visible

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def tag(name: str, /, *content: Element | str, **attributes: object) -> Element:
    """`class_` is `class`, and other underscores are hyphens."""
    element = Element(name, {key.rstrip("_").replace("_", "-"): str(it) for key, it in attributes.items()})
    for item in content:
        if isinstance(item, Element):
            element.append(item)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + visible(item)
        else:
            element.text = (element.text or "") + visible(item)
    return element


def table(headings: Sequence[str], rows: Iterable[Sequence[Element | str]]) -> Element:
    head = tag("tr", *(tag("th", heading) for heading in headings))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", head, *body), class_="table")


def verdict(headline: str, reasons: Iterable[str], status: str) -> Element:
    return tag("div", tag("strong", headline), *(tag("p", it) for it in reasons), class_=f"verdict {status}")


def page(title: str, *content: Element) -> str:
    """One file, with no script and nothing to fetch."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width"),
        tag("title", title),
        tag("style", Path(__file__).with_name("page.css").read_text(encoding="utf-8")),
    )
    document = tag("html", head, tag("body", tag("h1", title), *content), lang="en")
    return f"<!doctype html>\n{tostring(document, 'unicode', method='html')}\n"

"""XML files of values with units, as tables like those of a TOML document."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grouser.files import limits
from grouser.files.errors import InputError, shown, suggest
from grouser.files.foreign import refuse_foreign
from grouser.files.text import read_text

_TAKEN_FOR_UNIT = ("unit", "units", "uom")  # passed over, such an attribute would leave its value in SI


@dataclass(frozen=True)
class Node:
    tag: str
    attributes: dict[str, str]
    place: str  # the file and the line
    children: list["Node"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place}: <{self.tag}>: {problem}")

    def all(self, tag: str) -> list["Node"]:
        return [child for child in self.children if child.tag == tag]

    def find(self, *tags: str) -> "Node":
        """Return the first child with a tag, or its child with the next tag. An empty node stands for none."""
        node = self
        for tag in tags:
            node = next(iter(node.all(tag)), Node(tag, {}, node.place))
        return node

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def parts(self, *known: str) -> dict[str, "Node"]:
        """Return the children by tag. Each may occur once."""
        found: dict[str, Node] = {}
        for child in self.children:
            if child.tag not in known:
                raise child.error(f"this is not known within <{self.tag}>; {suggest(child.tag, known)}")
            if found.setdefault(child.tag, child) is not child:
                raise child.error("this is given twice; remove one")
        return found

    def value(self, unit: str = "") -> Any:
        """Return the text with its own unit, or else with `unit`. Without either, return a number if it is one."""
        self.parts()
        if unit := self.attributes.get("unit", unit):
            return f"{self.text} {unit}"
        for kind in (int, float):
            try:
                return kind(self.text[: limits.QUANTITY_CHARACTERS + 1])
            except ValueError:
                continue
        return self.text


def is_xml(path: Path | str) -> bool:
    return Path(path).suffix.lower() == ".xml"


def read_xml(path: Path) -> Node:
    """Return the root element of a file of values with units."""
    text = read_text(path, limits.DOCUMENT_BYTES)
    refuse_foreign(path, "a vehicle or a soil", text)
    root = parse_xml(path, text)
    for node in (root, *root.descendants()):
        for key in node.attributes:
            if key != "unit" and key.lower() in _TAKEN_FOR_UNIT:
                raise node.error(f'{key} is not known; write unit="..."')
    return root


def parse_xml(path: Path, text: str) -> Node:
    """Return the root element of a file's text. Entities and references to other files are refused."""
    from xml.sax import SAXParseException
    from xml.sax.handler import ContentHandler

    from defusedxml import DefusedXmlException
    from defusedxml.expatreader import create_parser

    parser = create_parser()
    opened = [Node("", {}, str(path))]

    class Builder(ContentHandler):
        def startElement(self, name: str, attrs: Any) -> None:
            if len(opened) > limits.NESTING:
                raise InputError(f"{path}: elements nest more than {limits.NESTING} deep; flatten them")
            opened.append(Node(name, dict(attrs), f"{path}, line {parser.getLineNumber()}"))
            opened[-2].children.append(opened[-1])

        def endElement(self, name: str) -> None:
            opened.pop()

        def characters(self, content: str) -> None:
            opened[-1].pieces.append(content)

    parser.setContentHandler(Builder())
    try:
        parser.feed(text)
        parser.close()
    except DefusedXmlException:
        raise InputError(
            f"{path}: it defines XML entities or names another file; remove its DOCTYPE"
        ) from None
    except SAXParseException as error:
        line = "".join(text.split("\n")[(error.getLineNumber() or 1) - 1 :][:1]).strip()
        raise InputError(
            f"{path}, line {error.getLineNumber()}: this is not valid XML: {error.getMessage()} in {shown(line)}; "
            "correct it"
        ) from None
    return opened[0].children[0]

"""XML with numbers in its attributes, as MJCF and URDF have it."""

from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike


def element(parent: ElementTree.Element, tag: str, **attributes: str | ArrayLike) -> ElementTree.Element:
    """Adds an XML element. Numbers are written with spaces between them."""
    texts = {
        key: value if isinstance(value, str) else " ".join(f"{each:.12g}" for each in np.ravel(value) + 0.0)
        for key, value in attributes.items()
    }
    return ElementTree.SubElement(parent, tag, texts)


def xml_bytes(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"

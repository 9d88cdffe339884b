"""A component in Python, written straight against the WIT interface. docs/functions.md builds it."""

import difflib
import itertools

import wit_world
from wit_world.imports.types import Kind, Layer, Layer_Floats, Layer_Texts, Reply, Signature


def texts(layer: Layer) -> list[str]:
    assert isinstance(layer, Layer_Texts)
    spans = layer.value
    return [spans.bytes[start:end].decode() for start, end in itertools.pairwise([0, *spans.ends])]


class WitWorld(wit_world.WitWorld):
    def describe(self) -> list[Signature]:
        return [Signature("similarity", Kind.DETERMINISTIC, ["string", "string"], "float")]

    def call(self, function: int, rows: int, arguments: list[Layer]) -> Reply:
        pairs = zip(*map(texts, arguments), strict=True)
        return Reply([Layer_Floats([difflib.SequenceMatcher(None, a, b).ratio() for a, b in pairs])], [])

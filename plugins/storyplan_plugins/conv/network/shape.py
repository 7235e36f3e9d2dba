"""The sizes of a network, as a run stores them."""

from pydantic import BaseModel


class Layer(BaseModel, frozen=True):
    width: int
    kernel: int
    reads_source: bool = False
    reads_itself: bool = False


class Heads(BaseModel, frozen=True):
    count: int = 1
    #: Whether queries, keys and values pass through layers of their own.
    projected: bool = False
    #: Whether those are three layers with gates between them, or one.
    gated: bool = False
    #: Whether the nth head sees every nth place alone, through its own layers.
    downsampled: bool = False
    #: Whether the last head sees verbs alone instead.
    verbs: bool = False


class Side(BaseModel, frozen=True):
    """An encoder or a decoder."""

    words: int
    positions: int
    embedding: int
    layers: list[Layer]
    output: int
    dropout: float
    source_heads: Heads = Heads()
    own_heads: Heads = Heads()


class Shape(BaseModel, frozen=True):
    encoder: Side
    decoder: Side
    #: In a Fusion model, the frozen model that this one is joined to.
    first: Shape | None = None

"""A new stage, from the back end's options and the pairs that it will learn."""

from collections.abc import Sequence

from storyplan import StoryplanError
from storyplan.toolkit import PROMPT, Layout, bare
from storyplan_plugins.conv import Conv
from storyplan_plugins.conv.codec import PairCodec
from storyplan_plugins.conv.network import Network
from storyplan_plugins.conv.network.shape import Heads, Layer, Shape, Side
from storyplan_plugins.conv.pairs import source_words, target_words
from storyplan_plugins.conv.stage import Stage
from storyplan_plugins.conv.vocabulary import SPECIALS, Vocabulary

_ENCODER_KERNEL, _DECODER_KERNEL = 3, 4


def new_stage(options: Conv, pairs: Sequence[Layout]) -> Stage:
    *before, segment = pairs[-1]
    reads_prompts = all(each.level == PROMPT for each in bare(before))
    size = options.prompt_words if reads_prompts else options.story_words
    source = Vocabulary.of(map(source_words, pairs), options.min_count, size)
    target = Vocabulary.of(map(target_words, pairs), options.min_count, options.story_words)
    if len(target) == len(SPECIALS):
        raise StoryplanError(
            f"No word of the {segment.level} level occurs {options.min_count} times. "
            "Train on more stories, or lower conv.min_count with --set."
        )
    shape = _shape(options, len(source), len(target), verbs=segment.focus is not None)
    return Stage(Network(shape), PairCodec(source, target))


def _shape(options: Conv, source: int, target: int, verbs: bool) -> Shape:
    encoder = Side(
        words=source,
        positions=options.positions,
        embedding=options.embedding,
        layers=_layers(options.encoder, _ENCODER_KERNEL, attends=False),
        output=options.embedding,
        dropout=options.dropout,
    )
    own = Heads(count=options.heads, projected=True, gated=True, downsampled=True, verbs=verbs)
    differences = {
        "words": target,
        "layers": _layers(options.decoder, _DECODER_KERNEL, attends=True),
        "source_heads": Heads(projected=True),
        "own_heads": own,
    }
    return Shape(encoder=encoder, decoder=encoder.model_copy(update=differences))


def _layers(widths: str, kernel: int, attends: bool) -> list[Layer]:
    return [
        Layer(width=int(width), kernel=kernel, reads_source=attends, reads_itself=attends)
        for width in widths.split(",")
    ]

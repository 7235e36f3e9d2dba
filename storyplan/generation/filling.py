"""The last stage: from a text with placeholders to the story."""

from random import Random

from storyplan.cast import read_cast, write_cast
from storyplan.chain import Chain
from storyplan.component import blaming
from storyplan.errors import StoryplanError, log
from storyplan.generation.edits import typed
from storyplan.generation.seeds import new_seed
from storyplan.pipeline import filler_of
from storyplan.placeholders import find_placeholders, mend, restore
from storyplan.record import Mention, Record
from storyplan.registry import Plugins
from storyplan.stages import EntityFiller

DEFAULT_LEVEL = "coref"


def fill(
    text: str,
    level: str = DEFAULT_LEVEL,
    *,
    prompt: str = "",
    cast: str = "",
    seed: int | None = None,
    plugins: Plugins | None = None,
) -> Record:
    """A record whose story is `text` with words for its placeholders. The rest is unchanged."""
    plugins, seed = plugins or Plugins(), new_seed() if seed is None else seed
    chain, text = Chain.parse(level, plugins), mend(text)
    if not (filler := filler_of(chain, plugins)):
        raise StoryplanError(f"{chain} has no entity level to fill. Try {DEFAULT_LEVEL}.")
    if not find_placeholders(text):
        log.warning("The text has no placeholder, such as ent0, so there is nothing to fill.")
    draft = Record(id="1", prompt=typed(prompt), stages=[chain.text_level], cast=cast, seed=seed)
    draft = with_cast(draft.with_levels({chain.text_level: text}), filler)
    return filled(draft, text, filler, Random(seed))


def with_cast(draft: Record, filler: EntityFiller) -> Record:
    """The draft with its cast as the filler will have it."""
    given = read_cast(typed(draft.cast))
    with blaming(filler, draft.id):
        return draft.replace(cast=write_cast(filler.cast(draft, given)))


def filled(draft: Record, text: str, filler: EntityFiller, random: Random) -> Record:
    with blaming(filler, draft.id):
        words = filler.fill(draft, text, random)
        story = restore(text, words)
    pairs = zip(find_placeholders(text), words, strict=True)
    return draft.replace(story=story, mentions=[Mention(entity=e, text=w) for e, w in pairs])

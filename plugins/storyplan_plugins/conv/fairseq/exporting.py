"""Training pairs as the text files that fairseq-preprocess takes."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from storyplan import Chain, Record, lay_out
from storyplan.toolkit import replacing
from storyplan_plugins.conv.pairs import pairs, source_words, target_words
from storyplan_plugins.conv.vocabulary import END, SPECIALS


def export_pairs(records: Iterable[Record], chain: Chain, output: str | Path, split: str) -> int:
    """Write `output/LEVEL/split.source` and `.target` for each level, and count the stories.

    `records` hold the levels of `chain`, as `storyplan.abstract` gives them.
    """
    count, files = 0, dict[Path, TextIO]()
    with ExitStack() as stack:
        for record in records:
            count += 1
            for pair in pairs(lay_out(chain, record)):
                for side, words in (("source", source_words(pair)), ("target", target_words(pair))):
                    path = Path(output, pair[-1].level, f"{split}.{side}")
                    if path not in files:
                        partial = stack.enter_context(replacing(path))
                        files[path] = stack.enter_context(partial.open("w", encoding="utf-8"))
                    # fairseq ends every line itself.
                    print(*(word for word in words if word != SPECIALS[END]), file=files[path])
    return count

"""Read stories and their prompts from the forms that corpora come in."""

from storyplan.corpus.corpus import Corpus
from storyplan.corpus.splits import SPLITS

__all__ = ["SPLITS", "Corpus"]

"""One encoder, and a small head for each layer."""

from torch import nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from storyplan_plugins.annotator.network.deletion import Deletion
from storyplan_plugins.annotator.network.encoder import Encoder
from storyplan_plugins.annotator.network.links import Links
from storyplan_plugins.annotator.network.mentions import Mentions
from storyplan_plugins.annotator.network.roles import Roles
from storyplan_plugins.annotator.network.tagger import Tagger


class Network(nn.Module):
    def __init__(self, transformer: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__()
        self.encoder = Encoder(transformer, tokenizer)
        width = transformer.config.hidden_size
        self.tagger = Tagger(width)
        self.roles = Roles(width)
        self.mentions = Mentions(width)
        self.links = Links(width)
        self.deletion = Deletion(width)

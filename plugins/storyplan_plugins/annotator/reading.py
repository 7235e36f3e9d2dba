"""All that the network finds in one text. Each part is computed once, and only if it is used."""

from functools import cached_property

import torch
from torch import Tensor

from storyplan_plugins.annotator.lemmas import Lemmas, shipped_lemmas
from storyplan_plugins.annotator.network import Network
from storyplan_plugins.annotator.network.clusters import find_clusters
from storyplan_plugins.annotator.network.mentions import Mention
from storyplan_plugins.annotator.network.names import with_repeated_names
from storyplan_plugins.annotator.network.passage import Passage
from storyplan_plugins.annotator.network.roles import Argument
from storyplan_plugins.annotator.weights import shipped_network


class Reading:
    def __init__(
        self, passage: Passage, network: Network | None = None, lemmas: Lemmas | None = None
    ) -> None:
        self.passage = passage
        self._network = network or shipped_network()
        self._lemmas = lemmas or shipped_lemmas()

    @cached_property
    @torch.inference_mode()
    def vectors(self) -> Tensor:
        return self._network.encoder.forward(self.passage)

    @cached_property
    @torch.inference_mode()
    def tags(self) -> list[tuple[str, str, str]]:
        """Each word's part of speech, tag and lemma."""
        tagged = zip(self.passage.words, self._network.tagger.predict(self.vectors), strict=True)
        return [(pos, tag, self._lemmas.of(word, tag)) for word, (pos, tag) in tagged]

    @cached_property
    @torch.inference_mode()
    def frames(self) -> dict[int, list[Argument]]:
        """The arguments of each verb. A modal has no frame, as in PropBank."""
        verbs = [
            word
            for word, (pos, tag, _) in enumerate(self.tags)
            if pos in ("VERB", "AUX") and tag != "MD"
        ]
        found = self._network.roles.predict(self.passage, self.vectors, verbs)
        return dict(zip(verbs, found, strict=True))

    @cached_property
    @torch.inference_mode()
    def mentions(self) -> list[Mention]:
        found = self._network.mentions.predict(self.passage, self.vectors)
        return with_repeated_names(self.passage.words, found)

    @property
    def names(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.kind == "name"]

    @cached_property
    @torch.inference_mode()
    def clusters(self) -> list[list[Mention]]:
        return find_clusters(self._network.links, self.passage, self.vectors, self.mentions)

    @cached_property
    @torch.inference_mode()
    def kept(self) -> list[bool]:
        return self._network.deletion.predict(self.passage, self.vectors)

"""What each corpus teaches. Parsing and gender are taught only to shape the encoder."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from recipes.annotator.batches import Batch
from recipes.annotator.targets import gold_mentions, taught_mentions
from storyplan_plugins.annotator.network import Network
from storyplan_plugins.annotator.network.links import Links
from storyplan_plugins.annotator.network.mentions import KINDS, LABELS, Mention
from storyplan_plugins.annotator.network.pairs import SORTS, Pairs
from storyplan_plugins.annotator.network.roles import ROLES
from storyplan_plugins.annotator.network.tagger import POS, TAGS
from storyplan_plugins.neural.blocks import NEVER, dense, pick

Losses = dict[str, Tensor]
_UNKNOWN = -100
_AGREEMENTS = ("he", "she", "they", "it")


class Parser(nn.Module):
    def __init__(self, width: int, relations: Sequence[str], hidden: int = 192) -> None:
        super().__init__()
        self.relations = relations
        self.child, self.parent = dense(width, hidden), dense(width, hidden)
        self.turn = nn.Linear(hidden, hidden)
        self.relation = nn.Linear(2 * hidden, len(relations))

    def forward(self, batch: Batch, vectors: Tensor) -> Tensor:
        heads = torch.tensor([first + head for first, each in batch.placed for head in each.heads])
        relations = [relation for each in batch.sentences for relation in each.relations]
        child, parent = self.child(vectors), self.parent(vectors)
        sentences = batch.passage.sentence_numbers
        apart = sentences[:, None] != sentences
        scores = (self.turn(child) @ parent.T).float().masked_fill(apart, NEVER)
        heads[sentences[heads] != sentences] = _UNKNOWN
        labels = self.relation(torch.cat([child, pick(parent, heads.clamp(min=0))], -1))
        return cross_entropy(scores, heads) + _classify(labels, relations, self.relations)


class Student(nn.Module):
    """The network, with the heads that only training has. Each public method is one task."""

    def __init__(self, network: Network, gold: Sequence[str], taught: Sequence[str]) -> None:
        super().__init__()
        width = network.encoder.transformer.config.hidden_size
        self.network = network
        self.gold_parser, self.taught_parser = Parser(width, gold), Parser(width, taught)
        self.agreement = nn.Linear(width, len(_AGREEMENTS))

    def propbank(self, batch: Batch, vectors: Tensor) -> Losses:
        return {
            "tags": self._tags(batch, vectors),
            "parse": self.gold_parser(batch, vectors) / 2,
            "roles": self._roles(batch, vectors),
        }

    def litbank(self, batch: Batch, vectors: Tensor) -> Losses:
        entities = gold_mentions(batch)
        kinds = torch.zeros(len(vectors), len(KINDS), dtype=torch.bool)
        kinds[:, 0] = True
        return (
            self._syntax(batch, vectors)
            | {"mentions": self._mentions(batch, vectors, list(entities), kinds)}
            | self._links(batch, vectors, entities)
        )

    def compression(self, batch: Batch, vectors: Tensor) -> Losses:
        kept = torch.tensor([float(keep) for each in batch.sentences for keep in each.kept])
        odds = self.network.deletion(batch.passage, vectors)
        deletion = 2 * binary_cross_entropy_with_logits(odds, kept)
        return self.stories(batch, vectors) | {"deletion": deletion}

    def stories(self, batch: Batch, vectors: Tensor) -> Losses:
        # The teacher knows only names, and misses invented ones: the rest is left open.
        pos = [pos for each in batch.sentences for pos in each.pos]
        kinds = torch.zeros(len(vectors), len(KINDS), dtype=torch.bool)
        kinds[:, KINDS.index("none")] = True
        kinds[:, KINDS.index("name")] = torch.tensor([each == "PROPN" for each in pos])
        kinds[:, KINDS.index("noun") :] = torch.tensor([each != "PUNCT" for each in pos])[:, None]
        mentions = self._mentions(batch, vectors, list(taught_mentions(batch)), kinds)
        return self._syntax(batch, vectors) | {"names": mentions / 3}

    def _syntax(self, batch: Batch, vectors: Tensor) -> Losses:
        return {"taught": (self._tags(batch, vectors) + self.taught_parser(batch, vectors)) / 3}

    def _tags(self, batch: Batch, vectors: Tensor) -> Tensor:
        tagger = self.network.tagger
        pos = [pos for each in batch.sentences for pos in each.pos]
        tags = [tag for each in batch.sentences for tag in each.tags]
        return _classify(tagger.pos(vectors), pos, POS) + _classify(
            tagger.tags(vectors), tags, TAGS
        )

    def _roles(self, batch: Batch, vectors: Tensor) -> Tensor:
        frames = {
            # The network rules out a span that holds its own verb.
            first + at: [arg for arg in each.frames.get(at, []) if not arg[1] <= at < arg[2]]
            for first, each in batch.placed
            for at, tag in enumerate(each.tags)
            if at in each.frames or tag.startswith("VB")
        }
        spans = torch.zeros(len(frames), len(ROLES), 2, dtype=torch.long)
        for number, arguments in enumerate(frames.values()):
            for role, start, end in arguments:
                if role in ROLES:
                    spans[number, ROLES.index(role)] = torch.tensor([start, end])
        total = torch.zeros(())
        for rows, scores in self.network.roles(batch.passage, vectors, torch.tensor(list(frames))):
            starts, ends = spans[rows.numbers, None].unbind(-1)
            gold = scores.starts.gather(1, starts) + scores.ends.gather(1, (ends - 1).clamp(min=0))
            total = total + (scores.log_total() - (gold * (ends > 0))[:, 0]).sum()
            places = torch.arange(rows.real.shape[1])[:, None]
            inside = ((starts <= places) & (places < ends))[rows.real].float()
            total = total + 0.05 * binary_cross_entropy_with_logits(
                scores.inside[rows.real], inside, reduction="sum"
            )
        return total / len(frames)

    def _mentions(
        self, batch: Batch, vectors: Tensor, mentions: list[Mention], allowed: Tensor
    ) -> Tensor:
        """`allowed` (words, kinds) says what the words that head none of `mentions` may be."""
        head = self.network.mentions
        kinds, labels = head(vectors)
        spans = torch.tensor([each[:3] for each in mentions], dtype=torch.long).view(-1, 3)
        for each in mentions:
            allowed[each.head] = torch.tensor([kind == each.kind for kind in KINDS])
        total = -kinds.log_softmax(-1).masked_fill(~allowed, NEVER).logsumexp(-1).sum()
        for rows, scores in head.edges(batch.passage, vectors, spans[:, 2]):
            edges = spans[rows.numbers, None, :2] - torch.tensor([0, 1])
            total = total - scores[(rows.words[..., None] == edges) & rows.real[..., None]].sum()
        targets = torch.tensor([LABELS.index(each.label) for each in mentions], dtype=torch.long)
        total = total + cross_entropy(labels[spans[:, 2]], targets, reduction="sum") / 2
        return 8 * total / len(vectors)  # type: ignore[no-any-return]

    def _links(self, batch: Batch, vectors: Tensor, entities: dict[Mention, str]) -> Losses:
        pairs = Pairs(batch.passage, list(entities))
        names = [entities[mention] for mention in pairs.mentions]
        links = link_loss(self.network.links, pairs, vectors, names)
        pronouns: dict[str, Counter[str]] = defaultdict(Counter)
        for name, sort in zip(names, pairs.sorts.tolist(), strict=True):
            if SORTS[sort] in _AGREEMENTS:
                pronouns[name][SORTS[sort]] += 1
        usual = [max(pronouns[name], key=pronouns[name].__getitem__, default="") for name in names]
        agreement = _classify(self.agreement(pick(vectors, pairs.heads)), usual, _AGREEMENTS)
        return {"links": 2 * links, "agreement": agreement / 3}


def link_loss(links: Links, pairs: Pairs, vectors: Tensor, entities: Sequence[object]) -> Tensor:
    """In nats for a mention. Any earlier mention of its entity is a right link."""
    numbers = torch.tensor([entities.index(each) for each in entities])
    total = torch.zeros(())
    for rows, others, scores in links(pairs, vectors):
        right = (numbers[others] == numbers[rows, None]) & (others >= 0)
        right = torch.cat([~right.any(1, keepdim=True), right], 1)
        total = total - scores.masked_fill(~right, NEVER).logsumexp(1).sum()
    return total / len(entities)


def _classify(scores: Tensor, labels: Sequence[str], known: Sequence[str]) -> Tensor:
    numbers = {label: number for number, label in enumerate(known)}
    targets = torch.tensor([numbers.get(label, _UNKNOWN) for label in labels])
    return cross_entropy(scores.float(), targets, reduction="sum") / len(labels)

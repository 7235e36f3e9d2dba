"""Parts of speech: Universal Dependencies' coarse ones and the Penn Treebank's tags."""

from torch import Tensor, nn

POS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN"),
    *("PUNCT", "SCONJ", "SYM", "VERB", "X"),
)
TAGS = (
    *("$", "''", ",", "-LRB-", "-RRB-", ".", ":", "ADD", "AFX", "CC", "CD", "DT", "EX", "FW", "GW"),
    *("HYPH", "IN", "JJ", "JJR", "JJS", "LS", "MD", "NFP", "NN", "NNP", "NNPS", "NNS", "PDT"),
    *("POS", "PRP", "PRP$", "RB", "RBR", "RBS", "RP", "SYM", "TO", "UH", "VB", "VBD", "VBG"),
    *("VBN", "VBP", "VBZ", "WDT", "WP", "WP$", "WRB", "XX", "``"),
)


class Tagger(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.pos = nn.Linear(width, len(POS))
        self.tags = nn.Linear(width, len(TAGS))

    def predict(self, vectors: Tensor) -> list[tuple[str, str]]:
        best = (head(vectors).argmax(-1).tolist() for head in (self.pos, self.tags))
        return [(POS[pos], TAGS[tag]) for pos, tag in zip(*best, strict=True)]

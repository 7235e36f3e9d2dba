"""English words that carry no content, and so separate key phrases."""

from string import ascii_lowercase

_GROUPS = (
    # Determiners
    "a an the this that these those all any both each few more most no other own same some such",
    # Pronouns
    "i me my mine myself you your yours yourself yourselves he him his himself she her hers",
    "herself it its itself we us our ours ourselves they them their theirs themselves who whom",
    "whose what which",
    # Auxiliaries
    "am is are was were be been being have has had having do does did doing can cannot could",
    "may might must shall should will would let's gonna",
    # Prepositions
    "about above after against at before below between by down during for from in into of off",
    "on onto out over through to under until up upon with",
    # Conjunctions
    "and but or nor so as because if than though while when where why how",
    # Adverbs
    "again also further here there just not now once only then too very",
    # Titles
    "mr mrs ms dr",
)

# A lone letter is an initial, a stammer or the remains of a contraction.
STOP_WORDS = frozenset([*" ".join(_GROUPS).split(), *ascii_lowercase])

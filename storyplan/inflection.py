"""Which English words are forms of one word, by spelling alone."""

import re
from collections.abc import Iterator
from functools import lru_cache
from unicodedata import normalize

_IRREGULAR = """
be am is are was were been being 'm 're 's; have has had 've 'd; do does did done;
go goes went gone; not n't; can ca; will wo 'll; arise arose arisen; awake awoke awoken;
bear bore borne; beat beaten; become became; begin began begun; bend bent; bind bound;
bite bit bitten; bleed bled; blow blew blown; break broke broken; bring brought; build built;
burn burnt; buy bought; catch caught; choose chose chosen; cling clung; come came; creep crept;
deal dealt; die dying; dig dug; draw drew drawn; dream dreamt; drink drank drunk;
drive drove driven; eat ate eaten; fall fell fallen; feed fed; feel felt; fight fought; find found;
flee fled; fling flung; fly flew flown; forget forgot forgotten; forgive forgave forgiven;
free freed; freeze froze frozen; get got gotten; give gave given; grow grew grown; hang hung;
hear heard; hide hid hidden; hold held; keep kept; kneel knelt; know knew known; lay laid;
lead led; leap leapt; learn learnt; leave left; lend lent; lie lay lain lying; light lit;
lose lost; make made; mean meant; meet met; pay paid; ride rode ridden; ring rang rung;
rise rose risen; run ran; say said; see saw seen; seek sought; sell sold; send sent;
shake shook shaken; shine shone; shoot shot; show shown; shrink shrank shrunk; sing sang sung;
sink sank sunk; sit sat; sleep slept; slide slid; speak spoke spoken; spend spent; spin spun;
spring sprang sprung; stand stood; steal stole stolen; stick stuck; strike struck;
swear swore sworn; sweep swept; swim swam swum; swing swung; take took taken; teach taught;
tear tore torn; tell told; think thought; throw threw thrown; tie tying; understand understood;
wake woke woken; wear wore worn; weep wept; win won; write wrote written; child children;
foot feet; knife knives; life lives; man men; mouse mice; person people; tooth teeth; wife wives;
wolf wolves; woman women
"""
_BASES = {form: base for base, *forms in map(str.split, _IRREGULAR.split(";")) for form in forms}
_PARTICIPLE = re.compile(r"(\w*[aeiouy]\w*)(?:(?<!^.e)ed|ing)")
_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")


@lru_cache(maxsize=1 << 16)
def bases(word: str) -> frozenset[str]:
    """The word and all that it may be a form of. Two words are alike if they share one."""
    word = normalize("NFC", word).casefold().replace("’", "'")
    return frozenset({word, _BASES.get(word, word), *_regular(word)})


def forms(word: str) -> set[str]:
    """Spellings that `bases` takes for the word. Some are no English, and no model writes those."""
    word = word.lower()
    # "evening" is no form of "even".
    stems = {word} if word.endswith("ing") else bases(word)
    endings = ("", "s", "es", "d", "ed", "ing")
    guesses = {stem + ending for stem in stems for ending in endings}
    guesses |= {form for form, base in _BASES.items() if base in stems and form.isalpha()}
    return {guess for guess in guesses if bases(guess) & bases(word)}


def _regular(word: str) -> Iterator[str]:
    if len(word) > 4 and word.endswith(("ies", "ied")):
        yield word[:-3] + "y"
    if len(word) > 4 and word.endswith(("ses", "xes", "zes", "oes", "hes")):
        yield word[:-2]
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss"):
        yield word[:-1]
    if participle := _PARTICIPLE.fullmatch(word):
        stem = participle[1]
        yield stem + "e"
        # "hop" would double its p, so "hoping" is no form of it.
        if not _SHORT_SYLLABLE.fullmatch(stem):
            yield stem
        if len(stem) > 3 and stem[-1] == stem[-2]:
            yield stem[:-1]

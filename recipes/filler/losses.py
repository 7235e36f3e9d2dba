"""One network learns every ablation: each story draws a context, and whether it may point."""

from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from recipes.filler.examples import Example
from storyplan_plugins.filler.encoder import Encoder
from storyplan_plugins.filler.english import uncapitalised
from storyplan_plugins.filler.network import Network
from storyplan_plugins.filler.network.pointer import NO_HINT
from storyplan_plugins.filler.setting import Context, Setting
from storyplan_plugins.neural.blocks import NEVER
from storyplan_plugins.pronouns import SUBJECT

CONTEXTS: list[Context] = ["full", "full", "full", "full", "left", "none"]
#: The shares of stories with no pointer, and of stories whose entities' profiles are given.
SPELLED, HINTED = 0.1, 0.4
_LONGEST = 48


def losses(
    network: Network, encoder: Encoder, batch: Sequence[Example], random: Random
) -> dict[str, Tensor]:
    """Each in nats for a mention."""
    settings = [Setting(each.hidden, context=random.choice(CONTEXTS)) for each in batch]
    read = (network.surroundings(each.scene, s) for each, s in zip(batch, settings, strict=True))
    surroundings = torch.cat([rows[each.paid] for rows, each in zip(read, batch, strict=True)])
    paid = [(each, at) for each in batch for at in each.paid]
    stories = torch.repeat_interleave(torch.tensor([len(each.paid) for each in batch]))
    is_open, hinted = (
        torch.tensor([random.random() < share for _ in batch])[stories]
        for share in (1 - SPELLED, HINTED)
    )
    texts = [each.mentions[at] for each, at in paid]
    profiles = torch.tensor([each.profiles[at] for each, at in paid])
    pasts = [each.pasts[at] for each, at in paid]
    choices = network.pointer.forward(
        surroundings, pasts, profiles.where(hinted, NO_HINT), is_open, encoder.vectors
    )
    # What can be pointed at is, so the speller spends nothing on it.
    pointed = choices.pointing_at(torch.arange(len(texts)), texts)
    is_new = pointed < NEVER / 2
    new = [at for at in is_new.nonzero()[:, 0].tolist() if len(texts[at]) <= _LONGEST]
    found = {"pointing": -choices.spelling.where(is_new, pointed).mean()}
    for name, speller in network.spellers.items() if new else ():
        spelled = speller(choices.states[new], [texts[at] for at in new])
        found[name] = -spelled.sum() / len(texts)

    allowed = torch.tensor([each.cases[at] for each, at in paid])
    cases = network.case(surroundings).float().log_softmax(-1)
    found["case"] = -cases.masked_fill(~allowed, NEVER).logsumexp(-1).mean()
    found["profile"] = cross_entropy(network.profile(surroundings).float(), profiles)
    phrases = dict.fromkeys(
        (uncapitalised(text), profile)
        for text, profile in zip(texts, profiles.tolist(), strict=True)
        if text.lower() not in SUBJECT
    )
    if phrases:
        guesses = network.phrase_profile(encoder.vectors([text for text, _ in phrases])).float()
        found["phrase"] = cross_entropy(guesses, torch.tensor([each for _, each in phrases]))
    return found

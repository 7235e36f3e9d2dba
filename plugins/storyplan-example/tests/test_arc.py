import pytest

import storyplan

STORY = (
    "The storm sank every boat in the harbour. Nobody came home that night, and the village was "
    "ruined. It was a miserable, hopeless winter.\n\n"
    "In spring the lost fishermen walked in through the gate, alive and well. Everyone laughed "
    "with joy. It was the most wonderful day of their lives."
)


def test_the_arc_follows_the_story_and_stacks_with_fist():
    (record,) = storyplan.abstract([storyplan.Record(story=STORY)], "arc,fist")
    assert record.levels["arc"] == "bleak\njoyful"
    assert len(record.levels["fist"].splitlines()) == 2


def test_a_typed_slip_is_refused_and_a_models_is_mended():
    arc = storyplan.Plugins().get(storyplan.Plan, "arc")
    with pytest.raises(storyplan.StoryplanError, match="no mood"):
        arc.parse("hopefull")
    assert arc.repair("Hopefull") == "hopeful"


def test_the_contract():
    verdict = storyplan.check("arc")
    assert verdict.passed, str(verdict)

import pytest

from helpers import toy_stories
from storyplan import Plugins, Training, train

SIZES = {"embedding": 8, "encoder": "8", "decoder": "8", "positions": 16, "min_count": 1}


@pytest.mark.parametrize(
    ("optimizer", "given", "rate"),
    [("nesterov", None, 0.25), ("adamw", None, 0.001), ("adamw", 0.02, 0.02)],
)
def test_a_run_records_the_rate_that_it_was_trained_at(tmp_path, optimizer, given, rate):
    options = SIZES | {"optimizer": optimizer}
    plugins = Plugins(settings={f"conv.{key}": value for key, value in options.items()})
    training = Training(learning_rate=given, max_words=10)
    run = train(
        toy_stories(1), "direct", tmp_path, model="conv", training=training, plugins=plugins
    )
    assert run.manifest.results["learning_rate"] == rate

import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

from helpers import DATA, tiny_model, toy_stories, write_corpus
from storyplan import Plugins, Training, train
from storyplan.cli import main
from storyplan_plugins import legacy

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _no_shared_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORYPLAN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache folder."""
    monkeypatch.setenv("STORYPLAN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """An untrained tiny model, with heads that the 8-bit engine takes: it writes far faster."""
    sizes = {"hidden_size": 64, "num_attention_heads": 2, "num_key_value_heads": 1}
    return tiny_model(tmp_path_factory.mktemp("base"), initializer_range=0.05, **sizes)


@pytest.fixture(scope="session")
def gpt2(tmp_path_factory):
    """An untrained tiny GPT-2, with no dropout."""
    dropout = dict.fromkeys(["resid_pdrop", "embd_pdrop", "attn_pdrop"], 0.0)
    return tiny_model(tmp_path_factory.mktemp("gpt2"), "gpt2", **dropout)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    splits = {"train": toy_stories(600), "valid": toy_stories(6, 1), "test": toy_stories(12, 2)}
    return write_corpus(tmp_path_factory.mktemp("corpus") / "toy.jsonl", splits)


@pytest.fixture(scope="session")
def run(tmp_path_factory, base, corpus):
    """A tiny model that has learnt the toy stories."""
    training = Training(
        method="full", epochs=2, batch_size=4, learning_rate=5e-3, precision="float32"
    )
    folder = tmp_path_factory.mktemp("runs") / "toy"
    train(corpus, ["fist", "keyword", "direct"], folder, model=base, training=training)
    return folder


@pytest.fixture
def extras():
    """Plugins of every kind, with options."""
    return lambda **settings: Plugins(
        [DATA / "extras.py"], {key.replace("__", "."): value for key, value in settings.items()}
    )


@pytest.fixture
def cli():
    def invoke(*arguments, code=0, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def legacy_python():
    """The interpreter that has fairseq and AllenNLP, for tests marked `legacy`."""
    if not os.environ.get(legacy.VARIABLE):
        pytest.fail(f"Set {legacy.VARIABLE} to what `{legacy.COMMAND}` prints.", pytrace=False)
    return legacy.interpreter()

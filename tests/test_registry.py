import pytest

from storyplan import Decomposition, Plugins, Record, StoryplanError, abstract

PLUGIN = """
import storyplan

class Mine(storyplan.{base}):
    name = "{name}"

    def abstract(self, story):
        return {level}

@storyplan.hookimpl
def storyplan_components():
    return [Mine]
"""


def plugin(path, name="mine", level="story.text[:3]", base="Plan"):
    path.write_text(PLUGIN.format(name=name, level=level, base=base))
    return path


def test_options_are_typed():
    plugins = Plugins(settings={"keyword.phrases": "3", "fist.prompt": "false"})
    assert plugins.get(Decomposition, "keyword").phrases == 3
    assert plugins.get(Decomposition, "fist").prompt is False


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("keyword.phrases", "many", "phrases: Input should be a valid integer"),
        ("keyword.phrase", "3", "Did you mean 'keyword.phrases'"),
        ("keywrd.phrases", "3", "Did you mean 'keyword'"),
        ("fist.layout", "mixed", "'interleaved' or 'prepend'"),
    ],
)
def test_a_bad_option_is_refused_at_once(key, value, message):
    with pytest.raises(StoryplanError, match=message):
        Plugins(settings={key: value})


def test_the_users_options_beat_the_runs():
    stored = {"keyword": {"phrases": 4, "order": "rank", "since_removed": 1}, "absent": {"a": 1}}
    plugins = Plugins(settings={"keyword.phrases": 7}).with_defaults(stored)
    keyword = plugins.get(Decomposition, "keyword")
    assert (keyword.phrases, keyword.order) == (7, "rank")


def test_a_duplicate_name_names_both_sources(tmp_path):
    with pytest.raises(StoryplanError, match=r"storyplan_plugins\.fist and .*twin\.py"):
        Plugins([plugin(tmp_path / "twin.py", "fist")])


def test_entry_points_load_and_a_broken_one_is_reported(tmp_path, monkeypatch, caplog):
    plugin(tmp_path / "good_plugin.py")
    (tmp_path / "bad_plugin.py").write_text("import no_such_module")
    info = tmp_path / "outside-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: outside\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[storyplan]\nbad = bad_plugin\ngood = good_plugin\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert Plugins().sources["mine"] == "good_plugin"
    assert "bad_plugin failed to load: ModuleNotFoundError" in caplog.text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "no function storyplan_components"),
        ("def broken(", "SyntaxError"),
        (PLUGIN.format(name='a"; size: int #', level="''", base="Plan"), "size needs a default"),
        (PLUGIN.format(name='a"; needs = "sentences', level="''", base="Plan"), "must be a tuple"),
        (PLUGIN.format(name="My Plan", level="''", base="Plan"), "lower-case"),
        (PLUGIN.format(name="story", level="''", base="Plan"), "other than"),
        (PLUGIN.format(name="characters", level="''", base="Plan"), "other than"),
        (PLUGIN.format(name="mine", level="''", base="EntityLevel"), r"lacks entities\(\)"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(StoryplanError, match=message):
        Plugins([tmp_path / "mine.py"])


@pytest.mark.parametrize(
    ("base", "level", "message"),
    [
        ("Plan", "1 / 0", r"'mine' failed on story s1: ZeroDivisionError.*mine\.py, line 8"),
        ("Plan", "['a']", "must return a str, not list"),
        ("InterleavedPlan", r"'a\nb'", "one line for each of the 1 story.paragraphs, not 2"),
    ],
)
def test_a_faulty_abstractor_is_blamed(tmp_path, base, level, message):
    plugins = Plugins([plugin(tmp_path / "mine.py", level=level, base=base)])
    with pytest.raises(StoryplanError, match=message):
        list(abstract([Record(id="s1", story="Run.")], "mine", plugins))

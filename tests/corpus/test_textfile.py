import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyplan.errors import StoryplanError
from storyplan.textfile import open_text


def read(path):
    with open_text(path) as file:
        return file.read()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "café", "“Hi”", "£5 – naïve…\nit’s late\n"])
def test_usual_encodings_and_line_ends_give_the_same_text(tmp_path, text, encoding):
    path = tmp_path / "a.txt"
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read(path) == text


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_any_unicode_text_comes_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    for encoding in ("utf-8", "utf-16"):
        path.write_bytes(text.encode(encoding))
        assert read(path) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_a_character_across_the_end_of_the_sample(tmp_path, monkeypatch, encoding, shift):
    monkeypatch.setattr("storyplan.textfile._SAMPLE_BYTES", 64)
    text = "Rain" + "." * shift + "🙂é雨" * 40
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read(tmp_path / "a.txt") == text


@pytest.mark.parametrize(
    "content",
    [
        b"Plain words here.\n" * 70_000 + b"caf\xe9",
        "it’s late ".encode() + b"caf\xe9",
        "Привет, мир. Это длинная история о море.".encode("cp1251"),
        "No byte order mark".encode("utf-16-le"),
    ],
    ids=["late change", "mixed", "other code page", "unmarked UTF-16"],
)
def test_text_that_would_be_misread_is_refused(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(StoryplanError, match=r"a\.txt is not wholly .* Save it as UTF-8"):
        read(tmp_path / "a.txt")


def test_windows_1252_is_announced(tmp_path, caplog):
    (tmp_path / "a.txt").write_bytes(b"caf\xe9")
    read(tmp_path / "a.txt")
    assert "read as Windows-1252" in caplog.text


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(StoryplanError, match=r"Can't read .*gone\.txt"):
        read(tmp_path / "gone.txt")


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_pipe_is_read_once():
    reading, writing = os.pipe()
    os.write(writing, "Zoë\n".encode())
    os.close(writing)
    assert read(f"/dev/fd/{reading}") == "Zoë\n"
    os.close(reading)

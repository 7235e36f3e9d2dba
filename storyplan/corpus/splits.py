"""The three splits, their other names, and how a corpus without them gets them."""

from hashlib import sha256

SPLITS = ("train", "valid", "test")

_ALIASES = {
    "train": ("train", "training"),
    "valid": ("valid", "validation", "val", "dev", "development"),
    "test": ("test", "testing"),
}
_SPLIT_BY_NAME = {name: split for split, names in _ALIASES.items() for name in names}


def split_named(name: str) -> str | None:
    return _SPLIT_BY_NAME.get(name.strip().lower())


def split_by_hash(text: str) -> str:
    """90/5/5, the same on every machine and for any order of rows."""
    bucket = int.from_bytes(sha256(text.encode()).digest()[:8]) % 20
    return {18: "valid", 19: "test"}.get(bucket, "train")

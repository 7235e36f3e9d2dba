"""Checkpoints from fairseq, and training pairs for it. fairseq itself is never imported."""

from storyplan_plugins.conv.fairseq.exporting import export_pairs
from storyplan_plugins.conv.fairseq.importing import import_checkpoint

__all__ = ["export_pairs", "import_checkpoint"]

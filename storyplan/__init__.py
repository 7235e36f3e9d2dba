"""Plan-then-write story generation. This module is the public API, and imports no model."""

from storyplan.abstraction.annotated import Annotated, annotate
from storyplan.abstraction.annotator import Annotator
from storyplan.abstraction.layers import Frame, set_groups, set_sentences
from storyplan.abstraction.levels import abstract
from storyplan.abstraction.story import Story
from storyplan.authoring.contract import Verdict, check
from storyplan.authoring.scaffold import new_plugin
from storyplan.cache import Cache, source_checksum
from storyplan.cast import Character, disguised, read_cast
from storyplan.chain import Chain
from storyplan.chat.transport import ChatModel, Message, Question, Reply
from storyplan.component import Component, HubModel
from storyplan.corpus import Corpus
from storyplan.decomposition import Decomposition, EntityLevel, InterleavedPlan, Kind, Plan, Ratio
from storyplan.dialogue import quotations
from storyplan.download import download
from storyplan.errors import StoryplanError, log
from storyplan.evaluation.compare import compare
from storyplan.evaluation.judging.votes import count_votes
from storyplan.evaluation.metric import Metric, Ratios, StoryMetric
from storyplan.evaluation.output import render
from storyplan.evaluation.results.comparison import Comparison, Row
from storyplan.evaluation.statistics import statistics
from storyplan.evaluation.stories.writing import Writing
from storyplan.evaluation.trials.trial import Costs, Trial
from storyplan.generation.editor import Choice, Editor
from storyplan.generation.filling import fill
from storyplan.generation.words import Words
from storyplan.generation.writer import Writer
from storyplan.layout import lay_out, realized_text
from storyplan.models.base import Backend, Cost, LanguageModel, Request, Sampling
from storyplan.models.pretrained import PretrainedBackend
from storyplan.placeholders import find_placeholders, find_slots, first_mentions, restore
from storyplan.record import Mention, Record
from storyplan.recordfile import read_records, write_records
from storyplan.registry import Plugins, hookimpl
from storyplan.run import Run
from storyplan.segment import End, Segment
from storyplan.sentences import sentence_ends, sentence_spans
from storyplan.stages import Abstractor, EntityFiller, Planner, Realizer
from storyplan.targets import Target, find_target, match_targets
from storyplan.training.options import Training
from storyplan.training.train import train

__all__ = [
    "Abstractor",
    "Annotated",
    "Annotator",
    "Backend",
    "Cache",
    "Chain",
    "Character",
    "ChatModel",
    "Choice",
    "Comparison",
    "Component",
    "Corpus",
    "Cost",
    "Costs",
    "Decomposition",
    "Editor",
    "End",
    "EntityFiller",
    "EntityLevel",
    "Frame",
    "HubModel",
    "InterleavedPlan",
    "Kind",
    "LanguageModel",
    "Mention",
    "Message",
    "Metric",
    "Plan",
    "Planner",
    "Plugins",
    "PretrainedBackend",
    "Question",
    "Ratio",
    "Ratios",
    "Realizer",
    "Record",
    "Reply",
    "Request",
    "Row",
    "Run",
    "Sampling",
    "Segment",
    "Story",
    "StoryMetric",
    "StoryplanError",
    "Target",
    "Training",
    "Trial",
    "Verdict",
    "Words",
    "Writer",
    "Writing",
    "abstract",
    "annotate",
    "check",
    "compare",
    "count_votes",
    "disguised",
    "download",
    "fill",
    "find_placeholders",
    "find_slots",
    "find_target",
    "first_mentions",
    "hookimpl",
    "lay_out",
    "log",
    "match_targets",
    "new_plugin",
    "quotations",
    "read_cast",
    "read_records",
    "realized_text",
    "render",
    "restore",
    "sentence_ends",
    "sentence_spans",
    "set_groups",
    "set_sentences",
    "source_checksum",
    "statistics",
    "train",
    "write_records",
]

"""`storyplan chain`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import click

from storyplan.chain import warn_of_idle_options
from storyplan.cli import options
from storyplan.cli.desk import desk_for
from storyplan.cli.output import check_not_input, emit_records
from storyplan.cli.stream import streaming
from storyplan.errors import StoryplanError, log
from storyplan.generation.edits import Slip, typed
from storyplan.generation.prompts import read_prompts
from storyplan.generation.seeds import new_seed
from storyplan.generation.words import Words
from storyplan.generation.writer import BATCH_SIZE, Writer
from storyplan.models.base import Sampling
from storyplan.record import Record
from storyplan.recordfile import format_of, read_records
from storyplan.registry import Plugins
from storyplan.shards import Workers, interrupted_seed
from storyplan.shards.spool import Spool
from storyplan.textfile import read_lines


@click.command("chain")
@click.argument("prompt", required=False)
@options.one_chain_option("The decompositions, coarse to fine. [default: the run's first chain]")
@click.option("--prompts", type=options.INPUT_FILE, help="A file with one prompt a line.")
@click.option("--outline", type=options.INPUT_FILE, help="A file with one event a line.")
@click.option("--from", "source", type=options.INPUT_FILE, help="Keep the levels of these records.")
@options.cast_option
@click.option("--stop-after", metavar="LEVEL", help="Write the plans up to this one, and no story.")
@click.option("--interactive", is_flag=True, help="Accept, edit or redraw each plan and event.")
@click.option("--redo", type=click.IntRange(1), metavar="N", help="Rewrite only this paragraph.")
@click.option("--words", metavar="MIN:MAX", help="The story's length. [default: up to 1000]")
@options.fields_of(Sampling, "sampling")
@options.seed_option
@options.limit_option
@click.option("--batch-size", type=click.IntRange(1), default=BATCH_SIZE, help="Stories at a time.")
@options.model_options
@options.record_output_options
@options.scheduler_option
@options.plugin_options
def chain_command(
    prompt: str | None,
    stages: str | None,
    prompts: Path | None,
    outline: Path | None,
    source: Path | None,
    cast: str,
    stop_after: str | None,
    interactive: bool,
    redo: int | None,
    words: str | None,
    sampling: Sampling,
    seed: int | None,
    limit: int | None,
    batch_size: int,
    run: str | None,
    model: str | None,
    device: str,
    output: Path | None,
    format: str | None,
    workers: Workers,
    plugins: Plugins,
) -> None:
    """Plan and write a story for PROMPT, or one for each prompt or record in a file."""
    length = Words.parse(words) if words else None
    writer = Writer(
        run, model=model, sampling=sampling, words=length, plugins=plugins, device=device
    )
    if stages is not None:
        writer.chain(stages)
    if redo and not source:
        raise StoryplanError("--redo needs the story's record. Add --from FILE.")
    if redo and cast:
        raise StoryplanError("--redo keeps the story's own names. Leave out --cast.")
    check_not_input(output, prompts, outline)
    given = islice(_drafts(writer, prompt, stages, prompts, outline, source), limit)
    drafts = Spool(draft.replace(cast=cast or draft.cast) for draft in given)
    # A file of plans may be finished in place, where that loses no record and no story.
    loses_text = any(draft.story or (stop_after and draft.kept_paragraphs) for draft in drafts)
    if limit or format or interactive or loses_text:
        check_not_input(output, source)
    chains = {str(chain): chain for chain in map(writer.chain_of, drafts)}
    warn_of_idle_options([*chains.values()], plugins)
    if interactive and len(drafts) > 1:
        raise StoryplanError("--interactive writes one story. Give one prompt or record.")

    chosen = next(each for each in (seed, interrupted_seed(output), new_seed()) if each is not None)
    complete = partial(
        writer.complete,
        drafts,
        stop_after=stop_after,
        seed=chosen,
        batch_size=batch_size,
        workers=workers,
        redo=redo,
    )
    alone = len(drafts) == 1 and not (output or stop_after or redo) and workers in (None, 1)
    with _locating_slips(source or outline):
        if interactive:
            format = format or format_of(output)
            with desk_for(output, chosen) as desk:
                records = list(complete(listener=desk.show, editor=desk))
                desk.stream.close(gap=True)
                emit_records(records, output, format, 1)
        elif alone and format in (None, "text"):
            with streaming() as stream:
                next(complete(listener=stream))
        else:
            emit_records(complete(), output, format, len(drafts))
    if seed is None and not interactive:
        log.info("Repeat this with --seed %d.", chosen)


@contextmanager
def _locating_slips(path: Path | None) -> Iterator[None]:
    try:
        yield
    except Slip as slip:
        lines = enumerate(map(typed, read_lines(path)) if path and slip.line else (), 1)
        # A line that is the faulty one and no more comes before one that only holds it.
        found = [(len(text.strip()), at) for at, text in lines if str(slip.line) in text]
        if not found:
            raise
        raise StoryplanError(f"{path}, line {min(found)[1]}: {slip}") from slip


def _drafts(
    writer: Writer,
    prompt: str | None,
    stages: str | None,
    prompts: Path | None,
    outline: Path | None,
    source: Path | None,
) -> Iterator[Record]:
    given = {"a prompt": prompt, "--prompts": prompts, "--from": source}
    inputs = [name for name, value in given.items() if value is not None]
    if source and outline:
        inputs.append("--outline")
    if len(inputs) > 1:
        raise StoryplanError(f"Give {inputs[0]} or {inputs[1]}, not both.")
    if not inputs and not outline:
        raise StoryplanError("Give a prompt in quotes, or --prompts, --outline or --from.")
    if prompt and options.FILE_NAME.fullmatch(prompt) and Path(prompt).is_file():
        raise StoryplanError(f"{prompt} is a file. Put --from, --prompts or --outline before it.")
    if source:
        for record in read_records(source):
            yield record.replace(stages=writer.chain(stages).names) if stages else record
        return
    events = "".join(read_lines(outline)) if outline else None
    if prompts:
        for name, text in read_prompts(prompts):
            yield writer.draft(text, stages, events).replace(id=name)
    else:
        yield writer.draft(prompt or "", stages, events)

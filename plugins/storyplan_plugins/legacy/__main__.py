"""`python -m storyplan_plugins.legacy [FOLDER]`."""

from pathlib import Path

import click

from storyplan import StoryplanError
from storyplan_plugins.legacy import VARIABLE, build, default_folder


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), required=False)
def main(folder: Path | None) -> None:
    """Build the environment for fairseq and AllenNLP (2.5 GB), and print its interpreter.

    FOLDER is by default in your user data folder, where storyplan looks for it.
    """
    try:
        click.echo(build(folder or default_folder()))
    except (StoryplanError, OSError) as error:
        raise click.ClickException(str(error)) from error
    if folder:
        click.echo(f"Set {VARIABLE} to that path.", err=True)


if __name__ == "__main__":
    main()

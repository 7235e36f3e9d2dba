"""Parquet, a few rows at a time."""

from pathlib import Path

from storyplan.corpus.columns import ColumnError, Columns
from storyplan.corpus.rows import Rows
from storyplan.errors import StoryplanError


def read_parquet(path: Path, columns: Columns) -> Rows:
    from pyarrow import ArrowException
    from pyarrow.parquet import ParquetFile

    try:
        # Without a buffer size pyarrow loads a whole row group, which is often the whole file.
        with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = list({*columns.find(file.schema_arrow.names).values()})
            batches = file.iter_batches(batch_size=256, columns=names, use_threads=False)
            rows = (fields for batch in batches for fields in batch.to_pylist())
            for number, fields in enumerate(rows, 1):
                yield columns.row(f"{path}, row {number}", fields)
    except ColumnError as error:
        raise StoryplanError(f"{path}: {error}") from error
    except (ArrowException, OSError) as error:
        fix = "Download or export it again."
        raise StoryplanError(f"{path} is not readable as Parquet ({error}). {fix}") from error

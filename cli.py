"""Run storyplan from a checkout: python cli.py chain "A prompt"."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent / "plugins"))
    from storyplan.cli import main

    main()

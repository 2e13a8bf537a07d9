"""The `corrnet` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import corrnet


def workflow_folder() -> Path:
    """The workflow that the wheel ships, or the checkout's under an editable install."""
    package = Path(__file__).parent
    bundled = package / "bundled" / "workflow"
    return bundled if bundled.is_dir() else package.parents[1] / "workflow"


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command."""
    parser = argparse.ArgumentParser(prog="corrnet", description=corrnet.__doc__.splitlines()[0])
    parser.add_argument("--version", action="version", version=corrnet.__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "run",
        help="run the workflow in this folder",
        description="Run the workflow in this folder. Every option goes to Snakemake.",
        epilog="example: corrnet run --cores 4 --config fields=my/fields.csv name=mine",
        allow_abbrev=False,
    )
    _, rest = parser.parse_known_args(arguments)
    snakefile = str(workflow_folder() / "Snakefile")
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", "--snakefile", snakefile, *rest])

"""The `corrnet` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import corrnet
from corrnet.errors import InputError, plain_errors, refuse


def workflow_folder() -> Path:
    """The workflow that the wheel ships, or the checkout's under an editable install."""
    package = Path(__file__).parent
    bundled = package / "bundled" / "workflow"
    return bundled if bundled.is_dir() else package.parent / "workflow"


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command."""
    parser = argparse.ArgumentParser(prog="corrnet", description=corrnet.__doc__.splitlines()[0])
    parser.add_argument("--version", action="version", version=corrnet.__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser(
        "run",
        help="run the workflow in this folder",
        description=(
            "Run the workflow in this folder, on all cores, with the config.yaml or fields.csv "
            "that is here. With neither, analyse a simulated demo. Every other option goes to "
            "Snakemake, such as --cores N, --configfile FILE, --config NAME=VALUE and --dry-run."
        ),
        epilog="example: corrnet run --config fields=my/fields.csv name=mine",
        allow_abbrev=False,
    )
    run.add_argument("--slurm", action="store_true", help="submit the jobs to a SLURM cluster")
    run.add_argument("--verbose", action="store_true", help="show Snakemake's own output")
    _add_init(commands.add_parser("init", help="write a starter sheet and settings"))
    _add_check(commands.add_parser("check", help="list all problems, and the possible results"))
    _add_inspect(commands.add_parser("inspect", help="list the arrays in files, and draft a sheet"))
    _add_power(commands.add_parser("power", help="the chance of each verdict for planned sizes"))
    options, rest = parser.parse_known_args(arguments)
    with plain_errors():
        _refuse_repeats(sys.argv[1:] if arguments is None else arguments)
        try:
            if options.command == "run":
                os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would spin
                from corrnet._command.run import run as run_workflow

                run_workflow(workflow_folder(), rest, options.slurm, options.verbose)
            else:
                options = parser.parse_args(arguments)
                options.run(options)
        except KeyboardInterrupt:
            parser.exit(130, "corrnet: Interrupted.\n")


def _refuse_repeats(arguments: Sequence[str]) -> None:
    """Of an option that is given twice, only the last would be read."""
    names = [each.partition("=")[0].replace("--configfiles", "--configfile") for each in arguments]
    for name in "--config", "--configfile":
        if names.count(name) > 1:
            raise InputError(f"{name} is given twice, and only the last would count. Give it once.")


def _settings(configfile: Path | None, sheet: str | None) -> dict[str, Any]:
    """The settings of `check` and `power`, found as those of `run` are."""
    from corrnet._command.study import find_study

    return find_study([configfile] if configfile else [], {}, sheet=sheet).options


def _add_init(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", default=".", help="default: this one")
    parser.set_defaults(run=_init)


def _init(options: argparse.Namespace) -> None:
    from corrnet.io.settings_file import write_starter

    sheet, settings = write_starter(options.folder)
    print(f"Fill in {sheet} and {settings}. Then, beside them: corrnet check")


def _add_check(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sheet", nargs="?", help="default: the setting `fields`, or fields.csv")
    parser.add_argument("--configfile", type=Path, help="settings (default: config.yaml)")
    parser.add_argument("--output", type=Path, default="results/check", help="default: %(default)s")
    parser.set_defaults(run=_check)


def _check(options: argparse.Namespace) -> None:
    from corrnet.analysis.check import check_study
    from corrnet.io.settings_file import beside

    settings = corrnet.Settings.check(_settings(options.configfile, options.sheet))
    _need_sheet(options.sheet or settings.fields, "deposit" in settings.model_fields_set)
    usual = beside(options.configfile, "fields.csv") if options.configfile else "fields.csv"
    sheet = options.sheet or settings.fields or usual
    settings.require_one_study(sheet)
    found = check_study(Path(sheet).expanduser(), settings)
    if len(found.fields):
        print(found.fields.to_string(index=False))
    for warning in found.warnings:
        print(f"Note: {warning}")
    if onsets := [day for day in found.onsets if "position" not in day]:
        from corrnet.plot.input_checks import write_onsets

        print(f"See whether the windows fit the response: {write_onsets(onsets, options.output)}")
    if tracks := [day for day in found.onsets if "position" in day]:
        from corrnet.plot.input_checks import write_tracks

        print(f"See the laps, and where the animal rests: {write_tracks(tracks, options.output)}")
    refuse("The study", found.problems)
    print("\nWhat this design can give, if the responses prove reliable enough:")
    width = max(len(each.result) for each in found.outlooks) + 1
    for result, answer, reason in found.outlooks:
        print(f"  {result + ':':<{width}} {answer}{f'. {reason}' if reason else ''}")
    print(f"\n{found.size}\n{found.conclusion}")


def _add_inspect(parser: argparse.ArgumentParser) -> None:
    parser.description = "List every array and table, and write the sheet that their names imply."
    parser.add_argument("path", type=Path, help="a file, folder or zip")
    parser.add_argument("--days", type=float, nargs="+", metavar="DAY", help="the imaging days")
    parser.add_argument("--stimuli", type=int, dest="n_stimuli", metavar="N")
    parser.add_argument("--trials", type=int, dest="n_trials", metavar="N", help="of each stimulus")
    parser.add_argument("--mice", type=int, dest="n_mice", metavar="N")
    parser.add_argument("--configfile", type=Path, help="settings with `deposit` or `reading`")
    parser.add_argument(
        "--output", type=Path, default="results/inspect", help="default: %(default)s"
    )
    parser.set_defaults(run=_inspect)


def _inspect(options: argparse.Namespace) -> None:
    from corrnet.io.deposit.draft import inspect
    from corrnet.io.settings_file import read_settings

    settings = corrnet.Settings.check(read_settings(*filter(None, [options.configfile])))
    sizes = {name: getattr(options, name) for name in ("days", "n_stimuli", "n_trials", "n_mice")}
    given = {name: value for name, value in sizes.items() if value is not None}
    expected = settings.deposit.check(settings.deposit.model_dump() | given, "options")
    print(inspect(options.path.expanduser(), options.output, expected, settings.reading))


def _need_sheet(sheet: str | None, deposit: object) -> None:
    if deposit and not sheet:
        raise InputError(
            "These settings name a deposit. Run the workflow, then give the sheet that it wrote "
            "under results/deposits/."
        )


def _add_power(parser: argparse.ArgumentParser) -> None:
    parser.description = "Write the chance of each verdict as a table and a plot."
    parser.add_argument("pilot", nargs="?", help="a sheet (default: as for run, or simulate)")
    for name in ("mice", "neurons", "trials"):
        parser.add_argument(f"--{name}", type=int, nargs="+", metavar="N", help="numbers to try")
    parser.add_argument(
        "--simulations",
        type=int,
        dest="n_simulations",
        metavar="N",
        help="mice simulated at each size, or cuts made of a pilot",
    )
    parser.add_argument("--configfile", type=Path, help="settings (default: config.yaml)")
    parser.add_argument("--output", type=Path, default="results/power", help="default: %(default)s")
    parser.set_defaults(run=_power)


def _power(options: argparse.Namespace) -> None:
    from corrnet.plot.power import conclusion, write_power
    from corrnet.results.manifest import Manifest
    from corrnet.results.names import POWER_FILES

    Manifest(options.output).require_free(POWER_FILES)  # before the long work
    settings = _settings(options.configfile, options.pilot)
    sheet = options.pilot or settings.get("fields")
    _need_sheet(sheet, settings.get("deposit"))
    corrnet.Settings.check(settings).require_one_study(sheet)
    reading, compare = settings.get("reading") or {}, settings.get("compare") or ()
    sizes = {
        name: getattr(options, name) for name in ("mice", "neurons", "trials", "n_simulations")
    }
    chosen = {name: value for name, value in sizes.items() if value is not None}
    table = corrnet.power(
        corrnet.read_study(Path(sheet).expanduser(), compare=compare, **reading) if sheet else None,
        **chosen,
        **settings,
    )
    write_power(table, options.output)
    print(table.to_string(index=False), f"\nThe table and plot are in {options.output}/")
    if sheet:
        print("The pilot's effect is taken as true, so a small pilot gives only a rough guide.")
    print(conclusion(table))

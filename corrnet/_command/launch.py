"""The child of `corrnet run`: it completes Snakemake's options, and then becomes Snakemake.

Reading the options takes all of Snakemake's imports, which are thus paid for only once.
"""

import json
import os
import sys
from argparse import Namespace
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from snakemake import cli  # type: ignore[import-untyped]

from corrnet._command.events import RUN_LOGS
from corrnet._command.process import LAUNCH_MARK, Launch
from corrnet._command.study import find_study
from corrnet._command.summary import say
from corrnet.errors import InputError, plain_errors
from corrnet.io.settings_file import command_line_settings
from corrnet.papers.catalog import N_PARTS
from corrnet.settings import Settings
from corrnet.workflow.location import results_folder

# Snakemake's options, by the names in its parser, that do something in place of the analysis.
OTHER_TASKS = """
    archive cleanup_metadata cleanup_shadow conda_cleanup_envs conda_create_envs_only
    container_cleanup_images containerize d3dag dag delete_all_output delete_temp_output
    detailed_summary dryrun filegraph generate_unit_tests lint list_changes list_conda_envs
    list_input_changes list_params_changes list_rules list_target_rules list_untracked
    print_compilation report reporter rulegraph summary touch unlock immediate_submit
"""
OWN_OUTPUT = "debug debug_dag logger printshellcmds show_failed_logs verbose"
TARGETS = {"all", "correlations", "tables", "fit", "report", *N_PARTS}


def main(workflow: str, arguments: list[str], slurm: bool, verbose: bool) -> None:
    """Tell the parent what is to run, and run it here if the parent is to watch its output."""
    with plain_errors():
        launch = _prepare(Path(workflow), arguments, slurm, verbose)
    print(LAUNCH_MARK + json.dumps(launch), flush=True)
    if launch.is_watched:
        os.dup2(1, 2)
        sys.argv[1:] = launch.arguments
        cli.main()


def _prepare(workflow: Path, arguments: list[str], slurm: bool, verbose: bool) -> Launch:
    if slurm:
        if not find_spec("snakemake_executor_plugin_slurm"):
            raise InputError("--slurm needs a plugin: pip install snakemake-executor-plugin-slurm")
        arguments = [f"--profile={workflow / 'profiles' / 'slurm'}", *arguments]
    arguments = _targets_first(arguments)
    options = _parse(arguments)
    folder = Path(options.directory or ".")
    folder.mkdir(parents=True, exist_ok=True)
    settings, added = _study(options, folder)
    local = options.executor in (None, "local")
    if local and not _any(options, "cores jobs workflow_profile"):
        added += ["--cores", "all"]
    analysing = not _any(options, OTHER_TASKS)
    verbose = verbose or _any(options, OWN_OUTPUT) or options.quiet is not None
    is_watched = analysing and not verbose
    if not analysing and "{" in str(folder.resolve()):
        # Snakemake would search for lock files with this path as a pattern, and fail.
        added += ["--persistence-backend=db", "--persistence-backend-db-url=sqlite://"]
    if is_watched:
        added += ["--logger", "corrnet"]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    arguments = [
        f"--snakefile={workflow / 'Snakefile'}",
        *arguments[:end],
        *added,
        *arguments[end:],
    ]
    report, places = _results(options, settings, folder) if analysing else (None, [])
    logs = list(map(str, folder.glob(RUN_LOGS)))
    return Launch(arguments, str(folder), logs, local, is_watched, report, places)


def _parse(arguments: list[str]) -> Namespace:
    """The options as Snakemake will read them: abbreviated, combined, or from a profile."""

    def error(message: str) -> NoReturn:
        raise InputError(f"{message}. See corrnet run --help, and snakemake --help.")

    def parse(profiles: list[str] | None) -> Namespace:
        parser = cli.get_argument_parser(profiles)
        parser.error = error
        return parser.parse_args(arguments)

    options = parse(None)
    profiles = [options.profile] if isinstance(options.profile, str) else options.profile
    return parse(profiles) if profiles and "none" not in profiles else options


def _targets_first(arguments: list[str]) -> list[str]:
    """Snakemake would take the target in `--config seed=1 eppler` for one more setting."""
    targets, rest, option = list[str](), list[str](), ""
    for word in arguments:
        option = word if word.startswith("-") else option
        listing = option in ("--config", "-C", "--configfile", "--configfiles", "--resources")
        (targets if listing and word in TARGETS else rest).append(word)
    return targets + rest


def _any(options: Namespace, names: str) -> bool:
    return any(getattr(options, name, None) for name in names.split())


def _study(options: Namespace, folder: Path) -> tuple[Settings, list[str]]:
    """The run's settings, and the arguments that tell Snakemake of the files that were found."""
    entries = options.config or []
    if stray := [entry for entry in entries if "=" not in entry]:
        raise InputError(f"--config: found {stray[0]!r}; expected name=value, such as seed=1.")
    given = [Path(name) for name in options.configfile or []]
    found = find_study(given, command_line_settings(entries), folder)
    settings = Settings.check(found.options)
    settings.require_one_study()
    if not (settings.fields or found.options.get("deposit")):
        say(
            "No recordings were given, so this run analyses simulated data as a demo. To describe "
            "your own, start with: corrnet init"
        )
    added = []
    if found.files and not given:
        added += ["--configfile", str(found.files[0].absolute())]
    if found.sheet:
        added += ["--config", *entries, f"fields={found.sheet}"]
    return settings, added


def _results(options: Namespace, settings: Settings, folder: Path) -> tuple[str | None, list[str]]:
    """The report, if this run makes it, and a sentence on where each other result will be."""
    with chdir(folder):
        results = folder / results_folder(settings)
    targets = set(options.targets or ["all"])
    # After a partial run, the report may be an earlier one.
    whole = not _any(options, "until omit_from batch allowed_rules")
    report = str(results / "report.html") if whole and targets & {"all", "report"} else None
    places = [
        f"The results of {paper} are in {results / 'papers' / paper}-{settings.paper_size}"
        for paper in sorted(targets & set(N_PARTS))
        if whole
    ]
    if not (report or (whole and targets <= set(N_PARTS))):
        places.insert(0, f"The results are in {results}")
    return report, places

"""`corrnet run`: Snakemake with the usual options filled in, and a short account of the run."""

import gc
import html
import io
import os
import re
import shutil
import signal
import sys
import textwrap
from argparse import Namespace
from contextlib import chdir, redirect_stderr, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil

from corrnet._command.progress import PROGRESS
from corrnet._command.study import find_study, say
from corrnet.errors import InputError
from corrnet.io.settings_file import command_line_settings
from corrnet.papers.catalog import N_PARTS
from corrnet.settings import Settings
from corrnet.workflow.recordings import Recordings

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
INTERRUPTED = "The run was interrupted. The same command resumes it, and keeps the finished steps."


def run(workflow: Path, arguments: list[str], slurm: bool, verbose: bool) -> None:
    """Run the Snakefile in the folder `workflow`, with Snakemake's `arguments`.

    Snakemake runs in this process, so whatever ends the command ends the run.
    """
    sys.path.append(str(Path(__file__).with_name("plugins")))
    gc.disable()  # importing makes many objects and no garbage
    from snakemake import cli  # type: ignore[import-untyped]

    gc.freeze()
    gc.enable()
    if slurm:
        if not find_spec("snakemake_executor_plugin_slurm"):
            raise InputError("--slurm needs a plugin: pip install snakemake-executor-plugin-slurm")
        arguments = [f"--profile={workflow / 'profiles' / 'slurm'}", *arguments]
    options = _parse(arguments := _targets_first(arguments))
    (folder := Path(options.directory or ".")).mkdir(parents=True, exist_ok=True)
    settings, added = _study(options, folder)
    is_local, is_analysing = options.executor in (None, "local"), not _any(options, OTHER_TASKS)
    if is_local and not _any(options, "cores jobs workflow_profile"):
        added += ["--cores", "all"]
    if not is_analysing and "{" in str(folder.resolve()):
        # Snakemake would search for lock files with this path as a pattern, and fail.
        added += ["--persistence-backend=db", "--persistence-backend-db-url=sqlite://"]
    verbose = verbose or _any(options, OWN_OUTPUT) or options.quiet is not None
    if is_watched := is_analysing and not verbose:
        added += ["--logger", "corrnet"]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    arguments = [
        f"--snakefile={workflow / 'Snakefile'}",
        *arguments[:end],
        *added,
        *arguments[end:],
    ]
    interruptions, is_done = _note_interruptions(ending_jobs=is_local), False
    with redirect_stderr(io.StringIO()):  # it would name the profiles
        parser, parsed = cli.parse_args(arguments)
    with chdir(Path.cwd()), suppress(SystemExit, KeyboardInterrupt):  # a refusal has said why
        is_done = cli.args_to_api(parsed, parser)
    PROGRESS.line.close()
    # Asked to terminate, Snakemake lets the running jobs end, and then reports no cause.
    was_stopped = not PROGRESS.failed and "did not complete" in "".join(PROGRESS.errors[:1])
    if interruptions or was_stopped:
        say(f"corrnet: {INTERRUPTED}")
        raise SystemExit(130)
    if not is_done:
        raise SystemExit(PROGRESS.failure() or 1)
    if is_watched and not PROGRESS.started:
        say("Nothing had to be done: the results are up to date.")
    if is_analysing:
        _show_results(options, settings, folder)


def _parse(arguments: list[str], profiles: list[str] | None = None) -> Namespace:
    """The options as Snakemake will read them: abbreviated, combined, or from a profile."""
    from snakemake import cli

    try:
        with redirect_stderr(io.StringIO()) as usage:  # which is hundreds of lines
            options = cli.get_argument_parser(profiles).parse_args(arguments)
    except SystemExit as ending:
        if not ending.code:
            raise
        cause = usage.getvalue().rpartition("error: ")[2].strip()
        raise InputError(f"{cause}. See corrnet run --help, and snakemake --help.") from None
    named = [options.profile] if isinstance(options.profile, str) else options.profile
    return _parse(arguments, named) if named and not profiles and "none" not in named else options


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
    added = ["--configfile", str(found.files[0].absolute())] if found.files and not given else []
    return settings, added + (
        ["--config", *entries, f"fields={found.sheet}"] if found.sheet else []
    )


def _note_interruptions(*, ending_jobs: bool) -> list[int]:
    """On Ctrl-C, end the local jobs, for which Snakemake would wait. It cancels a cluster's."""
    interruptions: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        interruptions.append(number)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second must not cut the tidying short
        for worker in psutil.Process().children(recursive=True) if ending_jobs else ():
            with suppress(psutil.Error):
                worker.send_signal(signal.SIGINT) if os.name == "posix" else worker.kill()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    return interruptions


def _show_results(options: Namespace, settings: Settings, folder: Path) -> None:
    """The answer, if this run makes the report, and where each other result is."""
    with chdir(folder):
        results = folder / Recordings(settings).results
    # After a partial run, the report may be an earlier one.
    is_whole = not _any(options, "until omit_from batch allowed_rules")
    targets = set(options.targets or ["all"]) if is_whole else {"tables"}
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would redirect in a code with no arrows
    if targets & {"all", "report"}:
        print(f"\n{_answer(results / 'report.html')}\n\nThe report is {results / 'report.html'}")
    elif targets - set(N_PARTS):
        print(f"The results are in {results}")
    for paper in sorted(targets & set(N_PARTS)):
        print(f"The results of {paper} are in {results / 'papers' / paper}-{settings.paper_size}")


def _answer(report: Path) -> str:
    """The report's first section as plain text. This is far quicker than loading the analysis."""
    opening = report.read_text(encoding="utf-8").partition("</section>")[0]
    paragraphs = re.findall(r'<p(?! class="caption")(?: [^>]*)?>(.*?)</p>', opening, re.DOTALL)
    width = min(shutil.get_terminal_size().columns, 100)
    markup = '<span class="links">.*|<.*?>'  # the links that end a paragraph lead nowhere in text
    texts = (html.unescape(re.sub(markup, "", each)) for each in paragraphs)
    return "\n\n".join(textwrap.fill(text, width, break_on_hyphens=False) for text in texts)

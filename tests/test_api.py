import inspect
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path
from typing import get_args

import pytest
import xarray as xr

import corrnet
from corrnet import InputError, Settings, synthetic
from corrnet.settings import Recording

from helpers import EASY

ROOT = Path(__file__).parents[1]
MANUAL = """
    read_study write_study Study Study.from_responses synthetic.study synthetic.responses analyze
    Analysis Analysis.load write_report load_correlations power Settings InputError correlations
    signal_correlation noise_correlation noise_floor correlogram cross_lag verdict same_day_control
    prediction_index resampled_prediction_index stability volatility drift simulate fit_models Fit
    Design Scenario UnstableError SplitNetwork write_flow prism.PrismNetwork prism.Supports
    prism.Task prism.exponential_window prism.finite_window prism.fit_flow prism.fit_trajectories
    prism.gradients prism.imitate prism.infinite_kernel prism.run_dual prism.supports_of prism.teach
    prism.train_instructor prism.train_weights
"""
PUBLIC = {name: attrgetter(name)(corrnet) for name in MANUAL.split()}
STATISTICS = """
    correlogram correlations noise_correlation noise_floor cross_lag same_day_control drift
"""
OTHER_VALUE = {
    "resampling": "none",
    "n_resamples": 3,
    "n_halvings": 3,
    "center": "mean",
    "seed": 1,
    "min_active_trials": 60,
    "regress": ["running"],
    "responsive_only": True,
    "confirmed_only": True,
    "noise_stimuli": ["0", "1", "2", "3"],
    "zscore_noise": True,
    "successive_noise": True,
    "min_distance": 100,
    "pair_class": ("E", "E"),
    "pair_label": "half",
    "measures": ["signal"],
    "max_lag": 1,
    "evidence": False,
    "bins": 3,
    "min_pairs": 60,
    "block_size": 30,
}
SMALL = {"n_mice": 1, "fields_per_mouse": 1, "n_neurons": 20, "n_stimuli": 8, "n_trials": 8}


def keywords(function):
    """Each with its default; the controls are those of the `TypedDict` that it unpacks."""
    parameters = inspect.signature(function).parameters
    own = {name: x.default for name, x in parameters.items() if x.kind is x.KEYWORD_ONLY}
    controls = get_args(parameters["controls"].annotation) if "controls" in parameters else ()
    names = (name for each in controls for name in each.__annotations__)
    return own | {name: corrnet.Settings.model_fields[name].default for name in names}


def test_a_setting_that_a_statistic_would_ignore_is_refused():
    with pytest.raises(TypeError, match="'center'"):
        corrnet.correlogram(synthetic.responses(n_neurons=5), center="median")


def test_every_name_of_the_manual_works_after_a_bare_import():
    names = "settings.Reading models.split.options.SplitOptions __version__" + MANUAL
    lines = ["import corrnet", *(f"corrnet.{name}" for name in names.split())]
    lines += ["from corrnet.papers.eppler.scans import run_network", "import corrnet.prism"]
    lines += ["from corrnet import prism", "assert prism is corrnet.models.prism"]
    subprocess.run([sys.executable, "-c", "\n".join(lines)], check=True)


def test_a_type_checker_sees_names_and_keywords(tmp_path):
    right = [
        "import corrnet",
        "study = corrnet.read_study('fields.csv', rate=30, window=[0, 1], exclude_stimuli=[0])",
        "reveal_type(corrnet.analyze(study, models=[], periods={'before': (1, 3)}))",
        "corrnet.settings.Reading, corrnet.prism.teach, corrnet.__version__.split()",
        "corrnet.models.split.options.SplitOptions",
    ]
    wrong = [
        "corrnet.analyse",
        "corrnet.analyze(study, n_resample=3)",
        "corrnet.fit_models(study, center='mode')",
        "corrnet.synthetic.responses(n_mice=3)",
        "corrnet.SplitNetwork(rule='hebb')",
    ]
    (script := tmp_path / "script.py").write_text("\n".join(right + wrong))
    command = [sys.executable, "-m", "mypy", script]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert re.search(r'Revealed type is "corrnet[\w.]+Analysis"', said), said
    faulty = {int(line) - len(right) for line in re.findall(r"script\.py:(\d+): error", said)}
    assert faulty == set(range(1, len(wrong) + 1)), said


@pytest.mark.parametrize("name", sorted(set(PUBLIC) - {"Settings", "InputError", "UnstableError"}))
def test_three_or_more_arguments_are_explained(name):
    arguments = set(inspect.signature(PUBLIC[name]).parameters)
    listed = re.split(r"(?:Parameters|Attributes)\n-+\n", inspect.getdoc(PUBLIC[name]), maxsplit=1)
    headings = re.findall(r"^[\w*, ]+(?=\n    \S)", "".join(listed[1:]), re.MULTILINE)
    explained = {word for line in headings if line[0] != " " for word in re.findall(r"\w+", line)}
    # Only `analyze` and `load` make an Analysis, and they supply `stored`.
    assert len(arguments) < 3 or arguments - {"stored"} <= explained


@pytest.fixture(scope="module")
def field():
    design = Recording(n_neurons=60, n_stimuli=12, n_trials=16, days=(1, 3, 5), lost=0, **EASY)
    data = synthetic.field(design, 0)
    data["responses"][:, :3, 3:] = 0  # neurons that are seldom active
    return data.assign(half=("neuron", ["E", "I"] * 30))


@pytest.mark.parametrize(
    ("name", "keyword"),
    [
        (name, keyword)
        for name in STATISTICS.split()
        for keyword in keywords(PUBLIC[name])
        if keyword != "pool_gaps"
    ],
)
def test_each_keyword_changes_the_result(field, name, keyword):
    def values(**options):
        result = PUBLIC[name](field, **options)
        return result.drop_attrs() if isinstance(result, xr.Dataset | xr.DataArray) else result

    usual = {
        "seed": {"responsive_only": True},  # halves that are runs of trials draw nothing
        "pair_class": {"pair_label": "cell_type"},
        "pair_label": {"pair_label": "cell_type", "pair_class": ("E", "E")},
    }.get(keyword, {})
    if (name, keyword) == ("noise_correlation", "center"):
        usual = {"resampling": "bootstrap"}
    if (name, keyword) == ("drift", "center"):
        usual = {"center": "median"}
    assert not values(**usual).equals(values(**usual | {keyword: OTHER_VALUE[keyword]}))


def test_pool_gaps_admits_unequal_gaps(field):
    unequal = field.assign_coords(day=[1, 3, 7])
    with pytest.raises(InputError, match="pool_gaps"):
        corrnet.cross_lag(unequal)
    assert corrnet.cross_lag(unequal, pool_gaps=True)["forward"].notnull().all()


def test_an_option_has_one_default_everywhere():
    for name in set(PUBLIC) - {"Settings", "InputError", "UnstableError"}:
        own = keywords(PUBLIC[name])
        for keyword in own.keys() & Settings.model_fields.keys():
            # `n_resamples` is a second name for `n_halvings`, so both wait to see which is given.
            if "n_halvings" not in own or keyword not in ("n_halvings", "n_resamples"):
                default = Settings.model_fields[keyword].default
                # None stands for a section of the settings that asks for nothing.
                assert own[keyword] in (default, default or None), (name, keyword)
        if name in STATISTICS.split():
            assert own.keys() - {"measures", "evidence"} <= Settings.model_fields.keys()


@pytest.mark.parametrize("name", STATISTICS.split())
@pytest.mark.parametrize("option", [{"periods": {"early": (1, 3)}}, {"models": []}])
def test_a_statistic_refuses_the_settings_of_other_steps(field, name, option):
    with pytest.raises(TypeError, match=next(iter(option))):
        PUBLIC[name](field, **option)


def test_options_that_would_change_nothing_are_refused(field):
    for call, message in [
        (lambda: synthetic.responses(n_mice=3), "n_mice"),
        (lambda: synthetic.responses(state_growth=0.5), "Set `state` too"),
        (lambda: synthetic.study(n_neurons=20, total_neurons=400), "Keep one"),
        (lambda: corrnet.simulate(inputs=field, n_days=9), "`inputs` has 3"),
        (lambda: corrnet.power(fields="fields.csv"), "no pilot"),
        (lambda: corrnet.analyze(synthetic.study(), synthetic={"pull": 0}), "synthetic.pull"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_reading_must_agree_with_how_the_study_was_read(tmp_path):
    sheet = corrnet.write_study(synthetic.study(**SMALL), tmp_path / "study")
    study = corrnet.read_study(sheet, exclude_stimuli=["0"])
    for function in corrnet.analyze, corrnet.fit_models, corrnet.power:
        with pytest.raises(InputError, match=r"reading\.exclude_stimuli"):
            function(study, reading={"exclude_stimuli": ["1"]})
    whole = {"fields": str(sheet), "reading": {"exclude_stimuli": 0}, "models": []}
    whole |= {"n_resamples": 2, "n_halvings": 2, "robustness": False}
    analysis = corrnet.analyze(study, **whole)
    assert corrnet.analyze(study, **analysis.provenance["settings"]).tests.equals(analysis.tests)
    assert corrnet.fit_models(study, **whole).ranking.empty
    assert len(corrnet.power(study, mice=[3], neurons=[9], trials=[8], n_simulations=10, **whole))

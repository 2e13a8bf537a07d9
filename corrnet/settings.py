"""Every option, declared once. The workflow's schema and the settings page come from here."""

import difflib
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from corrnet.errors import refuse

EDGES = (-1.0, 0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 1.0)
RESERVED = ("zero", "label_shuffle", "trial_shuffle", "noise_to_signal")
MIN_MICE = 3  # with fewer, tests fall back to fields
MIN_EXPOSURE_STIMULI = 3  # in each set; over two stimuli, every signal correlation is ±1
MAX_BINS = 64
BLOCK_SIZE = 1000
MAX_NEURONS = 250_000  # in a field
MAX_SIMULATED = 20_000  # the units of a model, and the neurons of a planned field
MAX_WHOLE = 5000  # the neurons of the largest field whose every pair is stored
# The settings that the correlations themselves depend on.
ESTIMATION = {"seed", "center", "resampling", "n_resamples", "min_active_trials"}
CONTROLS = {
    "regress",
    "min_distance",
    "responsive_only",
    "confirmed_only",
    "noise_stimuli",
    "pair_label",
    "pair_class",
    "zscore_noise",
}
# The settings that no statistical test depends on.
UNTESTED = {"models", "fit_effort", "paper_size", "memory_limit"}
BUILT_IN_MODELS = {
    "linear": "linear:Linear",
    "balanced": "balanced:Balanced",
    "split": "split.recorded:Split",
    "prism": "prism.recorded:Prism",
}  # module:class
POPULATION_MEAN, PREVIOUS_TRIAL = "population_mean", "previous_trial"
MOST_FLAT = 0.1  # the share of active cells whose tuning the median may flatten, under `auto`

Center = Literal["auto", "median", "mean"]
Resampling = Literal["halves", "bootstrap", "none"]
Fraction = Annotated[float, Field(ge=0, le=1)]
NonNegative = Annotated[float, Field(ge=0)]


class Options(BaseModel):
    """Typed options that refuse unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @classmethod
    def check(cls, options: Mapping[str, Any], source: str = "settings") -> Self:
        """Build from `options`, or raise one `InputError` that lists every problem."""
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            problems = [cls._explain(problem) for problem in error.errors()]
        refuse(source, problems)
        raise AssertionError  # `refuse` raised

    @classmethod
    def _explain(cls, problem: Any) -> str:
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] != "extra_forbidden":
            reason = problem["msg"].removeprefix("Value error, ")
            reason = reason.replace("Tuple should", "It should").replace(" after validation", "")
            return f"`{key}` is {problem['input']!r}. {reason[0].upper()}{reason[1:]}."
        owner: Any = cls
        for parent in problem["loc"][:-1]:
            owner = owner.model_fields[parent].annotation
        known = list(owner.model_fields)
        close = difflib.get_close_matches(problem["loc"][-1].lower(), known, n=1)
        remedy = f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(known)}."
        return f"`{key}` is not a setting. {remedy}"


class Recording(Options):
    """One simulated field."""

    n_neurons: int = Field(150, ge=1, le=MAX_NEURONS)
    """Neurons in a field."""
    n_stimuli: int = Field(34, ge=1, le=10_000)
    """Stimuli."""
    n_trials: int = Field(20, ge=1, le=10_000)
    """Trials of each stimulus on each day."""
    days: tuple[float, ...] = Field((1, 3, 5, 7), min_length=1)
    """Imaging days. Drift and pull act once between two of them."""
    tuning_drift: NonNegative = 0.6
    """Random change of tuning in one interval, in units of its SD."""
    loading_drift: NonNegative = 0.6
    """Random change of the noise loadings in one interval, in units of their SD."""
    pull: Fraction = 0.7
    """How far the loadings move toward the day before's tuning: the plasticity. 0 is none."""
    noise: NonNegative = 3.6
    """SD of trial noise, relative to that of a typical tuning curve."""
    skew: NonNegative = 0.4
    """Log-normal shape of the noise; 0 is Gaussian."""
    active_share: float = Field(0.3, gt=0, le=1)
    """The share of trials on which a neuron responds; its smaller responses are zero. With
    `noise: 0.8` and `pull: 0.3`, a share of 1 gives a strong, clean signal."""
    gain: NonNegative = 0.2
    """SD of the log of a gain that all neurons share on each trial."""
    lost: Fraction = 0.05
    """Chance that a cell is not seen on a day."""
    alignment: Fraction = 0
    """A fixed share of tuning weights in the noise loadings: SC and NC agree with no plasticity."""
    event_rate: NonNegative = 0
    """If above 0, responses are Poisson counts, in place of `active_share`. With a `noise` of
    0.8, this is about their mean."""
    missing_trials: Fraction = 0
    """Chance that a trial did not happen."""
    within_day_drift: NonNegative = 0
    """SD of each neuron's linear change from a day's first repeat to its last."""
    mismatched: Fraction = 0
    """Share of cells that are mistaken for one another on each day."""
    signal_growth: float = Field(0, gt=-1)
    """Relative change of tuning strength in one interval; negative is fading."""
    signal_variation: NonNegative = 0
    """SD of the log of each neuron's tuning strength from day to day."""
    excitability: NonNegative = 0
    """SD of the log of a daily factor on each neuron's drive, before events are drawn."""
    state: NonNegative = 0
    """SD of a brain state that adds to all neurons on each trial, recorded as `running`."""
    state_growth: float = Field(0, gt=-1)
    """Relative change of that SD in one interval."""
    carry_over: Fraction = 0
    """Share of each response that lingers into the next trial."""
    neuropil: Fraction = 0
    """Share of its neighbours' mean response that contaminates each neuron."""


class Synthetic(Recording):
    """A simulated study, used when no `fields` sheet is given."""

    n_mice: int = Field(6, ge=1, le=10_000)
    """Mice."""
    fields_per_mouse: int = Field(2, ge=1, le=1000)
    """Fields of each mouse."""
    total_neurons: int | None = Field(None, ge=1)
    """Neurons shared evenly among all fields, in place of `n_neurons`."""


class Exposure(Options):
    """An experiment in which some stimuli are played between the imaging days, and others not."""

    exposed: tuple[str, ...] = ()
    """The stimuli that were played between the imaging days; 3 or more."""
    withheld: tuple[str, ...] = ()
    """The stimuli that they are compared with, which were not played; 3 or more. Those in neither
    list are the probes, from which the noise correlations are taken."""
    swapped: tuple[str, ...] = ()
    """The mice in which the two lists changed roles. Swapping them in half of the mice cancels any
    difference between the two sets of stimuli themselves."""

    def __bool__(self) -> bool:
        """Whether there is an experiment."""
        return bool(self.exposed or self.withheld or self.swapped)

    @field_validator("exposed", "withheld", "swapped", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int | float) else () if value is None else value


class Reading(Options):
    """How a lab's own files are read."""

    variable: str | None = None
    """The array or series to read, such as `spks`, `F_dff` or `data.traces`. With a `*`, the
    arrays that match are the neurons."""
    axes: tuple[Literal["day", "neuron", "stimulus", "trial", "time"], ...] = ()
    """The array's axes in order, such as `time neuron`. Known tools' files need none."""
    days: tuple[float, ...] = ()
    """The days along an array's `day` axis."""
    rate: float | None = Field(None, gt=0)
    """Frames a second. It overrides the file's, and there is no default."""
    times: str | None = None
    """Each frame's time: an array in the same file, or a file of its own. It is in seconds, unless
    a column's name or `rate` shows that it is in milliseconds."""
    times_column: str | None = None
    """The column of the file `times` that has each frame's time."""
    trials: str | None = None
    """The table of trials, or the name of an NWB file's intervals."""
    frames: str | None = None
    """A table with a row for each frame: its stimulus or position, its trial or lap, and
    covariates. Beside `trials`, it gives only covariates."""
    time_column: str | None = None
    """The column of `frames` with each row's time, on the recording's clock. `none` says
    that its times are not to be used."""
    frame_column: str | None = None
    """The column of `frames` that says which frame of the recording each row belongs to, or
    `none`."""
    direction_column: str | None = None
    """The column of `frames` with the running direction, if it is not called `direction`. With
    `none`, the direction is found from the position."""
    speed_column: str | None = None
    """The column of `frames` with the speed for `min_speed`, if it is not called `speed`. With
    `none`, the speed is found from the position."""
    min_likelihood: Fraction | None = None
    """Tracked positions that are less sure than this, as DeepLabCut states it, are missing. It is
    needed if any likelihood is under 0.6."""
    max_lost: Fraction = 0.1
    """The share of a day's trials or frames that may lie outside the recording, lack a row, or
    contradict their lap. More is an error."""
    stimulus: tuple[str, ...] = ()
    """The column of `trials` or `frames`, or an array in the same file, that names each trial's
    stimulus. With several, each combination of their values is a stimulus."""
    stimulus_bins: tuple[float, ...] = ()
    """For a continuous stimulus in `frames`, such as a position: the number of equal bins within
    `stimulus_range`, or the bins' edges."""
    stimulus_range: tuple[float, float] | None = None
    """The two ends of the track or movie, between which the bins lie."""
    repeat_column: str | None = None
    """The column of `frames` that counts laps, repeats or trials, if its name is unusual. With
    `none`, they are found from the stimulus or position."""
    by_direction: bool = False
    """Take each bin of a track as two stimuli, one for each running direction."""
    min_speed: NonNegative = 0
    """Leave out the frames in which the animal is slower than this, by the column `speed` of
    `frames`, or else in units of position a second."""
    stimuli: tuple[str, ...] = ()
    """Keep only the trials with these stimuli, as in a log that holds other events too."""
    exclude_stimuli: tuple[str, ...] = ()
    """Leave out the trials with these stimuli, such as blanks."""
    part: int | None = Field(None, ge=1)
    """Which of the folders that Suite2p joined in one run this row is, counted from 1. If the sheet
    has a day for each folder, they are taken in order."""
    trials_count_from: Literal["session", "run"] | None = None
    """For days that are joined in one file: whether a day's trials count from its own first frame,
    or from that of the whole run. It is needed where both would fit."""
    onset: str | None = None
    """The column of `trials` with each trial's start, if its name is unusual."""
    covariates: tuple[str, ...] = ()
    """Columns of `trials` or `frames`, or arrays in the same file, to pass on to the controls."""
    unit: Literal["frames", "seconds", "milliseconds"] | None = None
    """The unit of `trials`, unless a column's name says it, as `start_frame` does."""
    first_frame: int | None = Field(None, ge=0, le=1)
    """Whether `trials` counts frames from 0 or from 1."""
    window: tuple[float, float] | None = None
    """The response is the mean from the first to just before the second, relative to onset. Without
    one, it is the mean from each trial's start to just before its stop."""
    baseline: tuple[float, float] | None = None
    """A window whose mean is subtracted from each trial."""
    window_unit: Literal["frames", "seconds"] | None = None
    """The unit of `window` and `baseline`, if it is not that of `trials`. With trials in
    milliseconds, it is seconds."""
    time_course: bool = False
    """Keep an array's time axis as well, as the field's `time_course`."""
    dff: bool = False
    """Divide each response by its baseline as well."""
    neuropil: NonNegative | None = None
    """The share of the neuropil to subtract. For Suite2p's `F` the default is the one it was run
    with, or 0.7."""
    neuropil_variable: str | None = None
    """The neuropil's array or series, outside Suite2p's own files."""
    positions: str | None = None
    """An array in the same file with each ROI's position."""
    match: str | None = None
    """The file or Track2p folder that matches cells across days, or `aligned` if each row is the
    same cell on every day."""
    match_column: str | None = None
    """This day's column of the match table, by name or counted from 1. By default the columns
    follow the order of the days."""
    match_variable: str | None = None
    """The match table's array, in a file with several."""
    match_base: int | None = Field(None, ge=0, le=1)
    """Whether a plain match table counts ROIs from 0 or from 1."""
    match_among: Literal["all", "accepted"] | None = None
    """Whether the match table counts all ROIs, or only those accepted as cells."""
    match_threshold: Fraction | None = None
    """The `iscell_thr` of a Track2p `match_mat`, if its `track_ops.npy` is not beside it."""
    id_column: str | None = None
    """The column of NWB's ROI table, or an array in the same file, with each ROI's id. Alone, it
    names a cell on every day; with `match`, the match table holds these ids."""

    @field_validator("unit", "window_unit", "match_among", "trials_count_from", mode="before")
    @classmethod
    def _any_spelling(cls, value: Any) -> Any:
        word = value.lower() if isinstance(value, str) else value
        short = dict.fromkeys(("s", "sec", "second"), "seconds")
        short |= {"ms": "milliseconds", "frame": "frames"}
        return short.get(word, word) if isinstance(word, str) else word

    @field_validator("covariates", "stimulus", "stimuli", "exclude_stimuli", mode="before")
    @classmethod
    def _names_in_a_cell(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return [value] if isinstance(value, int | float) else () if value is None else value
        # Names may hold spaces, and between semicolons a comma too.
        names = value.removeprefix("[").removesuffix("]") if value.startswith("[") else value
        return [name.strip() for name in names.split(";" if ";" in names else ",") if name.strip()]

    @field_validator(
        "axes", "days", "window", "baseline", "stimulus_bins", "stimulus_range", mode="before"
    )
    @classmethod
    def _list_in_a_cell(cls, value: Any, info: ValidationInfo) -> Any:
        if info.field_name == "stimulus_bins" and isinstance(value, int | float):
            return [value]
        if not isinstance(value, str):
            return value
        # Between spaces, a comma within a number is a decimal comma.
        text = value.lower().strip("[]() ")
        text = re.sub(r"(?<=\d),(?=\d)", ".", text) if re.search("[ ;:]", text) else text
        return [word for word in re.split(r"[\s,;:]+", text) if word != "to"]

    @field_validator(
        "rate",
        "neuropil",
        "match_threshold",
        "min_speed",
        "min_likelihood",
        "max_lost",
        mode="before",
    )
    @classmethod
    def _decimal_comma(cls, value: Any) -> Any:
        return value.replace(",", ".") if isinstance(value, str) else value

    @field_validator("axes")
    @classmethod
    def _each_axis_once(cls, axes: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(axes)) < len(axes) or (axes and "neuron" not in axes):
            raise ValueError("expected `neuron` among them, and each axis once")
        return axes

    @field_validator("stimulus_bins")
    @classmethod
    def _count_or_edges(cls, bins: tuple[float, ...]) -> tuple[float, ...]:
        is_count = len(bins) == 1 and bins[0] % 1 == 0 and 2 <= bins[0] <= 10_000
        are_edges = len(bins) > 2 and all(low < high for low, high in pairwise(bins))
        if bins and not (is_count or are_edges):
            raise ValueError("expected 2 to 10,000 bins: their number, or their rising edges")
        return bins

    @field_validator("window", "baseline", "stimulus_range")
    @classmethod
    def _runs_forward(cls, window: Any) -> Any:
        if window and window[0] >= window[1]:
            raise ValueError("expected a start and a later end")
        return window


class Deposit(Options):
    """Published recordings, and the dimensions by which their layout is recognised."""

    doi: str | None = Field(None, pattern=r"^10\.\d+/\w[\w.-]*$")
    """The G-Node DOI to download, such as `10.12751/g-node.vnj8ip`."""
    address: str = Field("https://doi.gin.g-node.org", pattern=r"^https?://\S+$")
    """The server that has it."""
    path: str | None = None
    """A zip or folder to use in place of the download."""
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")
    """The zip's expected SHA-256. G-Node publishes none."""
    attempts: int = Field(6, ge=1, le=100)
    """Attempts in a row that may fail without getting further."""
    timeout: float = Field(60, gt=0)
    """Seconds of silence from the server after which an attempt has failed."""
    days: tuple[float, ...] = ()
    """The imaging days of every field, in order."""
    n_stimuli: int | None = Field(None, ge=2)
    """Stimuli."""
    n_trials: int | None = Field(None, ge=2)
    """Trials of each stimulus on each day."""
    n_mice: int | None = Field(None, ge=1)
    """Mice. This and the next two are checked if they are set."""
    n_fields: int | None = Field(None, ge=1)
    """Fields of all mice together."""
    n_neurons: int | None = Field(None, ge=1)
    """Neurons of all fields together."""


class Settings(Options):
    """Options of an analysis."""

    fields: str | None = None
    """The sheet that lists the recordings. Without one, a simulated study is analysed. In a
    settings file, this path, `deposit.path` and those of `models` start from the file's folder."""
    name: str | None = Field(None, pattern=r"^\w[\w.-]*$", max_length=100)
    """Results go to `results/<name>/`. By default the sheet's name, its folder's if it is
    `fields.csv`, or `demo`."""
    seed: int = Field(0, ge=0)
    """All random numbers derive from this and from the identity of what is computed."""
    center: Center = "auto"
    """How trials become a tuning curve in the stored correlations and the published statistics.
    `auto` is the paper's median, unless that flattens the tuning of over a tenth of the active
    cells. It is decided once a study."""
    own_center: Center = "auto"
    """The same for drift and the one-day statistics. `auto` is the mean, unless `center` is set."""
    resampling: Resampling = "halves"
    """How trials are resampled for the correlations."""
    n_resamples: int = Field(100, ge=1, le=100_000)
    """Resamples of trials, and bootstraps and shuffles of pairs."""
    min_active_trials: int = Field(8, ge=0)
    """A neuron needs this many trials on a day that differ from its commonest value."""
    duplicate_threshold: float | None = Field(0.9, gt=0, le=1)
    """Two cells of a field are taken as one if their noise correlation is above this on every day
    that they share. The one seen on fewer days is left out and listed. 1 or `null` keeps all."""
    block_size: int = Field(BLOCK_SIZE, ge=10)
    """The most neurons that are paired with one another. A larger field is split into equal random
    blocks, the same on every day, and its pairs are those within blocks.
    Blocks of under a few hundred lose power."""
    bins: int | tuple[float, ...] = EDGES
    """Edges of the correlation bins from -1 to 1, or a number of quantile bins."""
    min_pairs: int = Field(10, ge=2)
    """Pairs that a bin or subgroup needs."""
    max_lag: int = Field(8, ge=1)
    """The longest lag of volatility, in imaging sessions."""
    periods: dict[str, tuple[float, float]] = {}
    """Named ranges of days, each as its first and last day, such as `before: [1, 3]`. Each is
    analysed apart, and they are compared. With none there is one period, `all`."""
    pool_gaps: bool = False
    """Pool intervals of different lengths. Otherwise each length is analysed apart."""
    n_halvings: int = Field(10, ge=1, le=10_000)
    """Halvings of the trials for the correlogram, the verdict and the same-day control."""
    regress: tuple[str, ...] = ()
    """What to regress out of each neuron's responses: covariates, `population_mean`, or
    `previous_trial`, which is its own response on the trial before and needs `trial_time`."""
    min_distance: NonNegative = 0
    """Drop pairs closer than this, in the unit of `position`."""
    responsive_only: bool = False
    """Keep the neurons whose responses differ between stimuli (ANOVA, p < 0.05) in a quarter of
    a day's trials, and analyse the other trials."""
    confirmed_only: bool = False
    """Keep each cell only over its longest run of days in which its noise correlations confirm
    every match. This favours cells whose noise correlations are stable."""
    keep_trials: str | None = None
    """A condition on the covariates, written as in `trial_classes`, such as `speed < 2`. Other
    trials are left out."""
    remapping: bool = False
    """Analyse a field even if its cells do not resemble their matches, by tuning or by noise."""
    noise_stimuli: tuple[str, ...] = ()
    """Take noise correlations from these stimuli alone. Signal correlations always use all."""
    zscore_noise: bool = False
    """Z-score each neuron's responses within each stimulus before noise correlations are taken, so
    that every stimulus counts equally. The correlogram and the verdict do not use this."""
    successive_noise: bool = False
    """In the correlogram and the verdict, take noise correlations from the differences between
    successive repeats of each stimulus, so that tuning which changes within a session is not
    counted as noise. It needs 8 trials, and costs power where responses are sparse."""
    compare: tuple[str, ...] = ()
    """Columns of the sheet that vary within a mouse, such as `area` or `condition`. Each value is
    analysed apart, and they are compared within mice. Rows of one field that differ in them become
    fields of their own. In Python, pass it to `read_study`."""
    trial_classes: dict[str, str] = {}
    """Named kinds of trial, each a condition on a covariate, such as `running: speed > 2`. Each
    kind is analysed apart, on equally many trials, and they are compared within mice. A single
    kind is compared with its opposite."""
    stimulus_subsets: dict[str, tuple[str, ...]] = {}
    """Named sets of stimuli, such as `conditioned: [12]`. Each is analysed as `noise_stimuli`
    beside the main analysis, and compared with the rest."""
    exposure: Exposure = Exposure()
    """The exposure experiment, which tests whether noise correlations move toward the signal
    correlations of stimuli that were played between the imaging days. A simulated study then
    simulates it too."""
    pair_label: str | None = None
    """A label of neurons, such as `cell_type`. Each class of pairs is analysed beside the main
    analysis, and the classes are compared."""
    pair_class: tuple[str, str] | None = None
    """Restrict the main analysis to pairs with these two values of `pair_label`."""
    robustness: bool = True
    """Repeat the headline statistics under every control that the data allow."""
    robustness_distance: NonNegative = 30
    """The `min_distance` of that control."""
    models: tuple[str, ...] = tuple(BUILT_IN_MODELS)
    """The models to fit: built-in names, or your own as `file.py:Name`. `[]` skips the fit."""
    fit_effort: float = Field(1, ge=0.5, le=100)
    """Scales the number of simulations in the fit."""
    paper_size: Literal["quick", "full"] = "quick"
    """The size of a paper's experiments, such as the target `eppler`. `full` is the paper's own."""
    memory_limit: float | None = Field(None, gt=0)
    """The GiB of memory that the run may use, or on a cluster that one job may. A study that needs
    more is refused at once. By default it is all of this machine's, and on a cluster unlimited."""
    reading: Reading = Reading()
    """How a lab's own files are read. A sheet's column of the same name overrides each of these."""
    deposit: Deposit = Deposit()
    """Published recordings that the workflow fetches and analyses, in place of `fields`."""
    synthetic: Synthetic = Synthetic()
    """The simulated study, in place of `fields` or `deposit`."""

    def require_one_study(self, sheet: str | None = None) -> None:
        """Refuse the settings of a study that will not be read; `sheet` is the command's own."""
        given = set(self.model_dump(exclude_defaults=True))
        studies = [f"`{name}`" for name in ("fields", "deposit", "synthetic") if name in given]
        if sheet and studies == ["`synthetic`"]:
            studies.insert(0, f"the sheet {sheet}")
        if len(studies) > 1:
            named = " and ".join(studies)
            refuse("settings", [f"{named} each name a study, and only one can be read. Keep one."])
        if "reading" in given and not (sheet or given & {"fields", "deposit"}):
            problem = "`reading` is set, but a simulated study has no files. Set `fields` too."
            refuse("settings", [problem])

    def count_blocks(self, n_neurons: int) -> int:
        """Into how many blocks a field is split."""
        return max(1, -(-n_neurons // self.block_size))

    def with_center(self, n_flat: int, n_curves: int) -> Self:
        """These settings with `auto` decided, from how many median tuning curves are flat."""
        decided = "mean" if n_flat > MOST_FLAT * n_curves else "median"
        center, own = (decided, "mean") if self.center == "auto" else (self.center, self.center)
        own = own if self.own_center == "auto" else self.own_center
        return self.model_copy(update={"center": center, "own_center": own})

    @field_validator(
        "reading", "deposit", "synthetic", "exposure", "periods", "trial_classes", mode="before"
    )
    @classmethod
    def _block_with_no_lines(cls, value: Any) -> Any:
        return {} if value is None else value

    @field_validator("center", "own_center", "resampling", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("regress", "noise_stimuli", "models", "compare", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int | float) else value

    @field_validator("stimulus_subsets", mode="before")
    @classmethod
    def _subsets_of_one(cls, subsets: Any) -> Any:
        if isinstance(subsets, dict):
            return {name: cls._one_or_several(ids) for name, ids in subsets.items()}
        return subsets

    @field_validator("pair_class")
    @classmethod
    def _class_has_label(cls, value: Any, info: ValidationInfo) -> Any:
        if value and not info.data.get("pair_label"):
            raise ValueError("set `pair_label` too, to the label that has these values")
        return value

    @field_validator("fields", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        return str(value) if hasattr(value, "__fspath__") else value

    @field_validator("bins", mode="wrap")
    @classmethod
    def _usable_bins(cls, value: Any, parse: Any) -> int | tuple[float, ...]:
        expected = f"expected 2 to {MAX_BINS} bins: their number, or rising edges from -1 to 1"
        try:
            bins = parse(value)
        except ValidationError:
            raise ValueError(expected) from None
        if isinstance(bins, int):
            usable = 2 <= bins <= MAX_BINS
        else:
            rising = all(low < high for low, high in pairwise(bins))
            usable = 2 < len(bins) <= MAX_BINS + 1 and rising and (bins[0], bins[-1]) == (-1, 1)
        if not usable:
            raise ValueError(expected)
        return bins

    @field_validator("periods")
    @classmethod
    def _baseline_first(cls, periods: dict[str, tuple[float, float]]) -> dict[str, Any]:
        for name, (first, last) in periods.items():
            if first > last:
                raise ValueError(f"period `{name}` ends before it begins")
            if not name.strip() or name.startswith("day ") or name in RESERVED:
                raise ValueError(f"rename period `{name}`: the tables use such names themselves")
        return dict(sorted(periods.items(), key=lambda period: period[1]))

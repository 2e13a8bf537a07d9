"""The methods, to paste into a paper: a paragraph for each step that was run on this study.

The paragraph on a statistic is in the file of its section, such as `drift.drift_methods`. A
statistic that gave no value in this study is not described.
"""

import json
from collections.abc import Iterable, Iterator

from corrnet.analysis.control_names import (
    CONFIRMED_ONLY,
    EQUALISED,
    LEFT_OUT,
    LEVELS,
    PAIR_CLASSES,
    STIMULUS_SUBSETS,
    TRIAL_CLASSES,
    in_order,
    kind_of,
    subject_of,
)
from corrnet.presenting.rows import controls, groups, other_gaps, unit, where
from corrnet.presenting.words import counted, extent, joined, plural
from corrnet.report import methods_reading as reading
from corrnet.report.drift import decoding_methods, drift_methods
from corrnet.report.exposure import exposure_methods
from corrnet.report.findings import Paragraph, control_words, has_values
from corrnet.report.fit import fit_methods
from corrnet.report.one_day import one_day_methods
from corrnet.report.published import published_methods
from corrnet.report.quality import count_duplicates
from corrnet.report.recorded import recordings, total
from corrnet.report.references import EPPLER, references
from corrnet.report.verdicts import SUCCESSIVE_NOISE, correlogram_methods, verdict_methods
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE, PREVIOUS_TRIAL
from corrnet.stats._sessions import min_trials
from corrnet.stats.controls import RESPONSIVE_ALPHA
from corrnet.stats.periods import gaps

SUCCESSIVE = "noise from successive repeats"
COVARIATES = "covariates regressed out"


def methods(analysis: Analysis) -> Iterator[Paragraph]:
    """A paragraph for each step that was run, with its heading as `lead`; then the references."""
    steps = {
        "Data and software": [_data, reading.responses],
        "Cells and pairs": [_cells, _counts],
        "Signal and noise correlations": [_correlations, one_day_methods],
        "Drift": [drift_methods],
        "Decoding": [decoding_methods],
        "Prediction and stability": [published_methods],
        "Correlations across days": [correlogram_methods],
        "Verdict": [verdict_methods],
        "Exposure experiment": [exposure_methods],
        "Comparisons": [_comparisons],
        "Controls": [_controls],
        "Statistical inference": [_inference],
        "Circuit models": [fit_methods],
    }
    texts = {
        heading: " ".join(sentence for part in parts for sentence in part(analysis))
        for heading, parts in steps.items()
    }
    yield from (Paragraph(text, lead=heading) for heading, text in texts.items() if text)
    yield from references(" ".join(texts.values()))


def _data(analysis: Analysis) -> Iterator[str]:
    fields, quality = analysis.tables["fields"], analysis.tables["quality"]
    simulated = "simulated " if fields["simulated"].all() else "partly simulated "
    apart = sorted({gap for days in fields["days"] for gap in gaps(days)})
    span = " to ".join(f"{gap:g}" for gap in dict.fromkeys(apart[:1] + apart[-1:]))
    spacing = f", {span} day{'s' * (span != '1')} apart" if apart else ""
    used = quality[quality["most_trials"] > 0]
    counts = [*used["fewest_trials"], *used["most_trials"]]
    trials = f" ({_ranged(counts, 'trial')} each)" if counts else ""
    yield (
        f"The {simulated * analysis.simulated}recordings held {recordings(analysis)}{spacing}, "
        f"with {_ranged(fields['n_stimuli'], 'stimulus')}{trials}. We analysed them with corrnet "
        f"{analysis.provenance['versions']['corrnet']} (random seed {analysis.settings.seed})."
    )


def _cells(analysis: Analysis) -> Iterator[str]:
    settings = analysis.settings
    yield from reading.cells(analysis)
    if count := count_duplicates(analysis):
        yield (
            "Two cells were taken as one neuron if their noise correlation was above "
            f"{settings.duplicate_threshold:g} on every day that they shared. We kept the one seen "
            f"on more days, which removed {counted(count, 'cell')}."
        )
    inactive = (
        f"neurons with under {counted(settings.min_active_trials, 'trial')} that differed from "
        "their commonest value, and "
    )
    yield (
        f"On each day we left out {inactive * bool(settings.min_active_trials)}stimuli with under "
        f"{min_trials(settings.resampling)} trials."
    )
    if settings.keep_trials:
        yield f"We analysed only the trials with {settings.keep_trials}."
    if settings.confirmed_only:
        yield "We kept each neuron over its longest run of days with confirmed matches."
    if settings.responsive_only:
        yield (
            "We kept the neurons whose responses differed between stimuli (ANOVA, "
            f"p < {RESPONSIVE_ALPHA:g}) in a quarter of each day's trials, and analysed the other "
            "trials."
        )
    if analysis.tables["fields"]["n_neurons"].max() > settings.block_size:
        yield (
            f"A field of over {settings.block_size:,} neurons was split into equal random blocks "
            "of at most that many, the same on every day, and pairs were formed within blocks. "
            "Tuning, population vectors and decoding were taken from the whole field."
        )
    if settings.min_distance:
        yield f"Pairs less than {settings.min_distance:g} position units apart were left out."
    if settings.pair_class:
        first, second = settings.pair_class
        yield f"Only pairs of {first} with {second} ({settings.pair_label}) were analysed."


def _counts(analysis: Analysis) -> Iterator[str]:
    """The cells and pairs that really entered, which may be far fewer than were recorded."""
    quality = analysis.tables["quality"]
    yield (
        f"Of {total(quality, 'n_seen')} neurons seen on a day in all fields, "
        f"{total(quality, 'n_kept')} were analysed, in pairs within fields."
    )
    if (tracked := quality.dropna(subset="n_tracked")).empty:
        return
    key = {"statistic": "cross_lag", "direction": "signal_to_noise", "control": "none"}
    values = where(analysis.mice, **key)
    n_pairs = int(values[values["period"].str.startswith("day ")]["n_pairs"].sum())
    yield (
        f"An interval (two successive sessions) used the {total(tracked, 'n_tracked')} neurons "
        f"kept in both; the fields had {counted(len(tracked), 'interval')}"
        + f", with {counted(n_pairs, 'pair')} in all" * bool(n_pairs)
        + "."
    )
    if n_failed := int(quality["match_doubtful"].sum()):
        yield (
            f"In {counted(n_failed, 'interval')}, which we kept, matched cells were not more alike "
            "in tuning than other cells (one-sided test at 0.01)."
        )


def _correlations(analysis: Analysis) -> Iterator[str]:
    settings = analysis.settings
    zscored = ", z-scored within each stimulus and" if settings.zscore_noise else ","
    yield (
        "A pair's signal correlation (SC) was the Pearson "
        f"correlation of the two tuning curves ({settings.center} responses to each stimulus), and "
        f"its noise correlation (NC) that of the trials' residuals from them{zscored} pooled over "
        f"stimuli ({EPPLER})."
    )
    if settings.noise_stimuli:
        yield f"NC came from these stimuli alone: {reading.named(settings.noise_stimuli)}."
    if settings.own_center != settings.center:
        yield f"Outside the published statistics, tuning was the {settings.own_center}."
    if names := [name for name in settings.regress if name != PREVIOUS_TRIAL]:
        yield f"We regressed {joined(names)} out of each neuron's trial noise."
    if PREVIOUS_TRIAL in settings.regress:
        yield (
            "From each response we removed what lingered of the same neuron's response on the "
            "trial before, with a slope fitted within stimuli."
        )
    yield {
        "halves": f"We averaged over {counted(settings.n_resamples, 'random halving')} of the "
        "trials, taking NC within halves and SC between them.",
        "bootstrap": f"We averaged over {counted(settings.n_resamples, 'bootstrap resample')} of "
        "the trials within each stimulus.",
        "none": "All trials were used once, without resampling.",
    }[settings.resampling]
    if analysis.tables["quality"]["noise_floor"].count():
        yield "To compare a day with itself, we cut it into two runs of successive trials."


def _comparisons(analysis: Analysis) -> Iterator[str]:
    settings, compared = analysis.settings, set(analysis.tables["comparisons"]["kind"])

    def apart(kind: str, how: str) -> str:
        return f"analysed apart{f', and compared {how}' * (kind in compared)}"

    if settings.periods:
        spans = [f"{name} (days {a:g} to {b:g})" for name, (a, b) in settings.periods.items()]
        if len(spans) == 1:
            yield f"Statistics over mice were taken in the period {spans[0]}."
        else:
            yield f"The periods {joined(spans)} were {apart('periods', 'within animals')}."
    if len({gap for days in analysis.tables["fields"]["days"] for gap in gaps(days)}) > 1:
        if settings.pool_gaps:
            yield "Intervals of unequal length were pooled."
        elif other_gaps(analysis):
            yield "Intervals of unequal length were kept apart; main results use the commonest."
    if len(names := groups(analysis)) > 1:
        sizes = analysis.mice.groupby("group")["mouse"].nunique()
        spans = [f"{name} ({counted(sizes[name], 'mouse')})" for name in names]
        yield f"The groups {joined(spans)} were {apart('groups', 'with each other')}."
        if len(where(analysis.mice, control=EQUALISED)):
            yield (
                "For these comparisons, all fields were cut at random to equally many trials and, "
                "for decoding, equally many cells."
            )
    equal = "on equally many trials of each stimulus"
    if len(levels := in_order(controls(analysis, LEVELS))) > 1:
        quoted = joined([f"“{name}”" for name in levels])
        yield f"The recordings with {quoted} were {apart(LEVELS, 'within animals')}, {equal}."
        yield "Decoding also used equally many cells in each."
    if classes := [subject_of(name) for name in in_order(controls(analysis, TRIAL_CLASSES))]:
        rules = settings.trial_classes
        spans = [name + (f" ({rules[name]})" if name in rules else "") for name in classes]
        yield (
            f"The classes of trial {joined(spans)} were {apart(TRIAL_CLASSES, 'within animals')}, "
            f"{equal}."
        )
    if len(controls(analysis, PAIR_CLASSES)) > 1:
        how = apart(PAIR_CLASSES, "within animals")
        yield f"Classes of pairs by {settings.pair_label} were {how}."
    for name, stimuli in settings.stimulus_subsets.items():
        how = apart(STIMULUS_SUBSETS, "with NC from any other stimuli")
        yield f"NC from the stimuli “{name}” ({reading.named(stimuli)}) was {how}."


def _controls(analysis: Analysis) -> Iterator[str]:
    repeats = [
        _with_covariates(analysis) if name == COVARIATES else control_words(name)
        for name in controls(analysis)
        if kind_of(name) != LEFT_OUT and name not in (SUCCESSIVE, CONFIRMED_ONLY)
    ]
    if repeats:
        has_exceptions = has_values(analysis, "decoding_accuracy", "turnover")
        but = ", other than decoding and turnover," * has_exceptions
        yield f"We repeated the main statistics{but} {joined(repeats)}."
    if SUCCESSIVE in controls(analysis):
        yield f"The verdict was repeated with {SUCCESSIVE_NOISE}."
    if CONFIRMED_ONLY in controls(analysis):
        yield "The drift of responses was repeated on cells with confirmed matches."
    if controls(analysis, LEFT_OUT):
        yield "The main tests were repeated without each mouse in turn."


def _with_covariates(analysis: Analysis) -> str:
    """The control's words, with the covariates that all fields of a mouse have."""
    fields = analysis.tables["fields"]
    if "covariates" not in fields:  # 0.3.0 did not store their names
        return control_words(COVARIATES)
    by_mouse = fields["covariates"].map(json.loads).map(set).groupby(fields["mouse"])
    names = set().union(*(set.intersection(*own) for _, own in by_mouse))
    return f"with {joined(sorted(names))} regressed out"


def _inference(analysis: Analysis) -> Iterator[str]:
    tests, name = analysis.tests.dropna(subset="p"), unit(analysis)
    used = set(where(tests, unit=name)["test"])
    if not used:
        if len(analysis.tests):
            yield "There were too few animals or fields with values to test, so we give estimates."
    else:
        yield (
            "The mouse was the unit of inference, with pairs pooled over its fields and sessions."
            if name == "mouse"
            else f"With under {MIN_MICE} mice the field was the unit of inference, so the tests "
            "reach no further than the animals recorded."
        )
        forms = {
            "t": "one-sample t-tests",
            "paired t": "paired t-tests for contrasts within a " + name,
            "Welch": "Welch's test between groups",
            "t within mice": "a linear model with an offset for each mouse between its fields",
            "jackknife t": f"a jackknife on pooled pairs, leaving out each {name}, where too few "
            "had enough pairs of their own",
        }
        yield (
            f"We used {joined([words for test, words in forms.items() if test in used])}. Tests "
            "were two-sided, with uncorrected 95% confidence intervals. P-values were "
            "Bonferroni-corrected among the tests of one question, such as the rates of drift."
        )
    if len(where(tests, unit="pair")):
        yield (
            "The published tests on pooled pairs, which are not independent, were run only as a "
            "reproduction."
        )


def _ranged(counts: Iterable[int], noun: str) -> str:
    """The lowest and highest of some counts, with their noun."""
    counts = list(counts)
    return f"{extent(counts)} {noun if set(counts) == {1} else plural(noun)}"

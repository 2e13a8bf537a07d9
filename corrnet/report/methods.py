"""The methods, to paste into a paper: a paragraph for each step that was run on this study.

The paragraph on a statistic is in the file of its section, such as `drift.drift_methods`. A
statistic that gave no value in this study is not described.
"""

from collections.abc import Iterable, Iterator

from corrnet.analysis.control_names import (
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
from corrnet.report.verdicts import SUCCESSIVE_NOISE, correlogram_methods, verdict_methods
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE, PREVIOUS_TRIAL
from corrnet.stats._sessions import min_trials
from corrnet.stats.controls import RESPONSIVE_ALPHA
from corrnet.stats.periods import gaps
from corrnet.study import field_of_view

SUCCESSIVE = "noise from successive repeats"


def methods(analysis: Analysis) -> Iterator[Paragraph]:
    """Each paragraph, with its heading as the `lead`. A step that was not run has none."""
    steps = {
        "Data and software": _data,
        "Responses": reading.responses,
        "Cells and pairs": _cells,
        "Signal and noise correlations": _correlations,
        "Correlations on one day": one_day_methods,
        "Drift": drift_methods,
        "Decoding": decoding_methods,
        "Prediction and stability": published_methods,
        "Correlations across days": correlogram_methods,
        "Verdict": verdict_methods,
        "Exposure experiment": _exposure,
        "Comparisons": _comparisons,
        "Controls": _controls,
        "Statistical inference": _inference,
        "Circuit models": _fit,
    }
    for heading, sentences in steps.items():
        if text := " ".join(sentences(analysis)):
            yield Paragraph(text, lead=heading)


def _data(analysis: Analysis) -> Iterator[str]:
    fields, quality = analysis.tables["fields"], analysis.tables["quality"]
    # A field of view that `compare` splits has the same neurons in each part.
    sites = fields.groupby(["mouse", fields["field"].map(field_of_view)])["n_neurons"].max()
    simulated = "simulated " if fields["simulated"].all() else "partly simulated "
    yield (
        f"We analysed {simulated * analysis.simulated}responses of "
        f"{counted(sites.sum(), 'neuron')} in {counted(len(sites), 'field')} of view of "
        f"{counted(fields['mouse'].nunique(), 'mouse')}, with corrnet "
        f"{analysis.provenance['versions']['corrnet']} (random seed {analysis.settings.seed})."
    )
    apart = sorted({gap for days in fields["days"] for gap in gaps(days)})
    span = " to ".join(f"{gap:g}" for gap in dict.fromkeys(apart[:1] + apart[-1:]))
    spacing = f", {span} day{'s' * (span != '1')} apart," if apart else ""
    yield (
        f"Each field was recorded on {_ranged(fields['days'].map(len), 'day')}{spacing} with "
        f"{_ranged(fields['n_stimuli'], 'stimulus')}."
    )
    if len(used := quality[quality["most_trials"] > 0]):
        trials = _ranged([*used["fewest_trials"], *used["most_trials"]], "trial")
        yield f"A stimulus that entered a session's analysis had {trials}."
    published = "The definitions of signal and noise correlations"
    inferred = "resampling, the rules for leaving data out"
    if has_values(analysis, "prediction_index", "stability_slope"):
        published += ", the prediction index, the stability slope and their tests on pooled pairs"
        inferred += ", the details of binning"
    yield (
        f"{published} follow Eppler, Lai, Aschauer, Rumpel and Kaschube (2026, PNAS); the "
        f"{inferred} and the further analyses and controls are corrnet's own choices."
    )


def _cells(analysis: Analysis) -> Iterator[str]:
    settings, quality = analysis.settings, analysis.tables["quality"]
    yield from reading.cells(analysis)
    if (count := count_duplicates(analysis)) is not None:
        outcome = f"We kept the one seen on more days, which removed {counted(count, 'cell')}."
        yield (
            "Two cells of a field were taken as one neuron if their noise correlation, from all "
            f"trials and about the mean, was above {settings.duplicate_threshold:g} on every day "
            "on which both were active, unless it rested on too few trials to rule out chance. "
            f"{outcome if count else 'No two cells met this rule.'}"
        )
    inactive = (
        f"neurons with under {counted(settings.min_active_trials, 'trial')} that differed from "
        "their commonest value, and "
    )
    yield (
        f"On each day we left out {inactive * bool(settings.min_active_trials)}stimuli with under "
        f"{min_trials(settings.resampling)} trials. Missing values were not imputed."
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
    yield f"This left {_ranged(quality['n_kept'], 'neuron')} in a field on one day."
    yield "Pairs were formed within a field."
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
    yield from _counts(analysis)
    if n_checked := quality["match_score"].count():
        n_failed = quality["match_doubtful"].sum()
        outcome = f"{n_failed:,} failed; this excluded no data" if n_failed else "none failed"
        yield (
            "To check the matching, we asked whether a cell's tuning resembled that of its match "
            "in the next session more than that of other cells (one-sided, p < 0.01). Of "
            f"{counted(n_checked, 'interval')} checked, {outcome}."
        )


def _counts(analysis: Analysis) -> Iterator[str]:
    """The cells and pairs that really entered, which may be far fewer than were recorded."""
    values = where(analysis.mice, control="none")
    values = values[values["period"].str.startswith("day ")]  # each day or interval, once
    if len(days := where(values, statistic="mean_noise_correlation")):
        yield (
            f"A mouse had {_ranged(days['n_pairs'].astype(int), 'pair')} on one day, and all "
            f"sessions together had {int(days['n_pairs'].sum()):,}."
        )
    tracked = analysis.tables["quality"].dropna(subset="n_tracked")
    if tracked.empty:
        return
    cells = tracked["n_tracked"].astype(int)
    yield (
        "An interval is two successive sessions of a field, and uses the neurons kept in both. "
        f"The study had {counted(len(cells), 'interval')}, with {_ranged(cells, 'neuron')} in each."
    )
    by_interval = cells.groupby(tracked.groupby(["mouse", "field"]).cumcount())
    n_fields = len(analysis.tables["fields"])
    is_split = any(field_of_view(name) != name for name in tracked["field"])
    if n_fields > 1 and (by_interval.size() == n_fields).all() and not is_split:
        yield f"Over all fields, {_ranged(by_interval.sum(), 'neuron')} entered any one interval."
    pairs = where(values, statistic="cross_lag", direction="signal_to_noise")["n_pairs"]
    if pairs.sum():
        yield f"Summed over intervals, we followed {counted(int(pairs.sum()), 'pair')}."


def _correlations(analysis: Analysis) -> Iterator[str]:
    settings = analysis.settings
    zscored = ", z-scored within each stimulus and" if settings.zscore_noise else ","
    yield (
        f"A neuron's tuning curve was its {settings.center} response to each stimulus. The signal "
        "correlation (SC) of a pair was the Pearson correlation of the two tuning curves, and its "
        f"noise correlation (NC) that of the single trials' residuals from them{zscored} pooled "
        "over stimuli."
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
        "halves": f"We averaged over {counted(settings.n_resamples, 'random halving')} of each "
        "stimulus's trials, taking NC within each half and SC between one neuron's first half and "
        "the other's second, so that shared noise could not pose as shared tuning.",
        "bootstrap": f"We averaged over {counted(settings.n_resamples, 'bootstrap resample')} of "
        "the trials within each stimulus.",
        "none": "All trials were used once, without resampling.",
    }[settings.resampling]
    if analysis.tables["quality"]["noise_floor"].count():
        yield (
            "The reliability of SC and NC was their Spearman correlation, over pairs, between two "
            "halves of one day's trials."
        )
        yield (
            "Here, and wherever else a day was compared with itself, each half was a run of "
            "successive trials, so that the two shared as little slow noise as possible. We "
            "treated the session as a ring and cut it in two: first into early and late trials, "
            "and with the cut turned further for each other halving. In comparisons across days, "
            "each half of one day was paired with the opposite half of the other."
        )


def _exposure(analysis: Analysis) -> Iterator[str]:
    if has_values(analysis, "exposure"):
        yield f"{exposure_methods(analysis.settings.exposure)}."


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
        control_words(name)
        for name in controls(analysis)
        if kind_of(name) != LEFT_OUT and name != SUCCESSIVE
    ]
    if repeats:
        has_exceptions = has_values(analysis, "decoding_accuracy", "turnover")
        but = ", other than decoding and turnover," * has_exceptions
        yield f"We repeated the main statistics{but} {joined(repeats)}, where applicable."
    if SUCCESSIVE in controls(analysis):
        yield f"The cross-lag weights and the verdict were repeated with {SUCCESSIVE_NOISE}."
    if controls(analysis, LEFT_OUT):
        yield "The main tests were repeated without each mouse in turn."


def _inference(analysis: Analysis) -> Iterator[str]:
    tests, name = analysis.tests.dropna(subset="p"), unit(analysis)
    used = set(where(tests, unit=name)["test"])
    if not used:
        if len(analysis.tests):
            yield "There were too few animals or fields with values to test, so we give estimates."
    else:
        yield (
            "The mouse was the unit of inference: its pairs were pooled over its fields and over "
            "a period's sessions, and all mice had equal weight."
            if name == "mouse"
            else f"With under {MIN_MICE} mice the field was the unit of inference, so the tests "
            "reach no further than the animals recorded."
        )
        forms = {
            "t": "one-sample t-tests against zero",
            "paired t": "paired t-tests for contrasts within a " + name,
            "Welch": "Welch's test between groups",
            "t within mice": "a linear model with an offset for each mouse between its fields",
            "jackknife t": f"a jackknife on pooled pairs, leaving out each {name}, where too few "
            "had enough pairs of their own",
        }
        yield (
            f"We used {joined([words for test, words in forms.items() if test in used])}. Tests "
            "were two-sided, with uncorrected 95% confidence intervals. P-values were "
            "Bonferroni-corrected among the tests that answered one question: the statistics of "
            "one day; the rates of drift; the differences between successive sessions; decoding; "
            "the cross-lag weights; and each published statistic, over its directions and bins."
        )
        if analysis.tables["comparisons"]["hedges_g"].count():
            yield "Effect sizes of contrasts are Hedges' g, with its 95% interval."
    if len(where(tests, unit="pair")):
        yield (
            "The published tests on pooled pairs "
            f"({counted(analysis.settings.n_resamples, 'bootstrap')} against as many label "
            "shuffles; Wilcoxon signed-rank for indices, Mann-Whitney for slopes; Bonferroni "
            "correction) were computed as a reproduction only, because pairs are not independent."
        )


def _fit(analysis: Analysis) -> Iterator[str]:
    return (f"{text.removesuffix('.')}." for text in fit_methods(analysis))


def _ranged(counts: Iterable[int], noun: str) -> str:
    """The lowest and highest of some counts, with their noun."""
    counts = list(counts)
    return f"{extent(counts)} {noun if set(counts) == {1} else plural(noun)}"

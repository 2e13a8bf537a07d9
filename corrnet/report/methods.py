"""A methods paragraph to paste into a paper, written from the settings."""

from collections.abc import Iterator, Sequence

from corrnet.analysis.control_names import (
    LEFT_OUT,
    kind_of,
)
from corrnet.plot._table_rows import controls, groups, has_evidence, unit
from corrnet.plot._words import confidence, counted
from corrnet.report.answer import recordings
from corrnet.report.blocks import Block, Paragraph
from corrnet.report.exposure import exposure_methods
from corrnet.report.fit import fit_methods
from corrnet.report.quality import count_duplicates
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE, Settings
from corrnet.stats._noise_modes import N_MODES
from corrnet.stats._sessions import min_trials
from corrnet.stats.cross_lag import MIN_AGREEMENT
from corrnet.stats.verdict import GROWTH_CHARGE, MARGIN

OURS = "[corrnet]"
MAX_NAMED = 40  # stimuli


def methods(analysis: Analysis) -> Iterator[Block]:
    """The paragraph, after a note on how corrnet's own choices are marked."""
    yield Paragraph(
        f"Written from this run's settings. {OURS} marks corrnet's own choices: what it adds to "
        "the published method, or had to infer because the paper's main text leaves it open."
    )
    settings, version = analysis.settings, analysis.provenance["versions"]["corrnet"]
    sentences = [
        f"We analysed {'simulated ' if analysis.simulated else ''}responses of "
        f"{recordings(analysis)} with corrnet {version} (seed {settings.seed}), following Eppler, "
        "Lai, Aschauer, Rumpel and Kaschube (2026, PNAS).",
        *_correlations(settings),
        *_duplicates(analysis),
        *_active_controls(settings),
    ]
    if not analysis.tests.empty:
        sentences += [*_statistics(settings), *_additions(analysis), *_inference(analysis)]
    yield Paragraph(" ".join(sentences), "quote")
    if fitted := [f"{text} {OURS}." for text in fit_methods(analysis)]:
        yield Paragraph(" ".join(fitted), "quote")


def _correlations(settings: Settings) -> Iterator[str]:
    center = "median responses" if settings.center == "median" else f"mean responses {OURS}"
    yield (
        "For each pair of neurons in a field, the signal correlation (SC) was the Pearson "
        f"correlation over stimuli of their {center}, and the noise correlation (NC) that of the "
        "single-trial residuals, pooled over stimuli."
    )
    yield {
        "halves": f"We averaged over {counted(settings.n_resamples, 'random halving')} of each "
        "stimulus's trials, taking SC between one neuron's first half and the other's second, and "
        f"NC within each half {OURS}.",
        "bootstrap": f"We averaged over {counted(settings.n_resamples, 'bootstrap resample')} of "
        f"the trials within each stimulus {OURS}.",
        "none": f"All trials were used once, without resampling {OURS}.",
    }[settings.resampling]
    yield (
        f"On each day we left out neurons with under {settings.min_active_trials} trials that "
        f"differed from their commonest value and stimuli with under "
        f"{min_trials(settings.resampling)} trials, and imputed nothing {OURS}. The noise floor "
        f"was the Spearman correlation, over pairs, between two halves of one day's trials {OURS}."
    )


def _duplicates(analysis: Analysis) -> Iterator[str]:
    if (count := count_duplicates(analysis)) is not None:
        yield (
            "Two cells of a field were taken as one neuron if their NC, from all trials and about "
            f"the mean, was above {analysis.settings.duplicate_threshold:g} on every day on which "
            "both were active, unless it rested on too few trials to rule out chance. We kept the "
            f"one seen on more days, which removed {counted(count, 'cell')} {OURS}."
        )


def _statistics(settings: Settings) -> Iterator[str]:
    bins = (
        f"into {settings.bins} quantile bins"
        if isinstance(settings.bins, int)
        else "at the edges " + ", ".join(f"{edge:g}" for edge in settings.bins)
    )
    yield (
        "Volatility was assessed by the Spearman correlation between days up to "
        f"{counted(settings.max_lag, 'session')} apart. For each two consecutive sessions, the "
        f"pairs usable in both were binned by their correlations in the first, {bins} {OURS}. "
        "Within each NC bin, the prediction index was the change in the difference of mean NC "
        "between the highest and lowest SC subgroups; we took the outermost subgroups with at "
        f"least {settings.min_pairs} pairs, and averaged the index over bins {OURS}. Stability was "
        "the Spearman correlation of NC between the sessions in each SC bin; its slope was fitted "
        f"against the bins' mean SC, over all and over non-negative bins {OURS}. Both statistics "
        "were also computed with SC and NC swapped. As controls we permuted the predictor's bin "
        f"labels over pairs, and each neuron's trials within each stimulus (the latter {OURS})."
    )
    if settings.exposure:
        yield f"{exposure_methods(settings.exposure)} {OURS}."
    if settings.periods:
        ranges = (f"{name} (days {a:g} to {b:g})" for name, (a, b) in settings.periods.items())
        yield f"These periods were analysed separately: {', '.join(ranges)}."
    handling = "pooled" if settings.pool_gaps else "kept apart"
    yield f"Any intervals of unequal length were {handling} {OURS}."


def _active_controls(settings: Settings) -> Iterator[str]:
    if settings.responsive_only:
        yield (
            "We kept the neurons whose responses differed between stimuli (ANOVA, p < 0.05) in a "
            f"quarter of each day's trials, and analysed the other trials {OURS}."
        )
    if settings.regress:
        yield f"We regressed {', '.join(settings.regress)} out of each neuron's trial noise {OURS}."
    if settings.min_distance:
        yield (
            f"Pairs less than {settings.min_distance:g} position units apart were left out {OURS}."
        )
    if settings.noise_stimuli:
        yield f"NC came from these stimuli alone: {_named(settings.noise_stimuli)} {OURS}."
    if settings.pair_class:
        first, second = settings.pair_class
        yield f"Only pairs of {first} with {second} ({settings.pair_label}) were analysed {OURS}."


def _additions(analysis: Analysis) -> Iterator[str]:
    settings = analysis.settings
    yield (
        "As a same-day control, each statistic was computed from one half of a day's trials to a "
        "half of the next session's, and again to the other half of the same day, with equally "
        "many trials in both; their difference, the excess, was averaged over "
        f"{counted(settings.n_halvings, 'halving')} {OURS}. Cross-lag weights came from regressing "
        "the next session's SC and NC on the present ones, over pairs, after removing each "
        "neuron's linear trend within the day, with one half of the trials as the instrument for "
        "the other, and were standardised by the noise-free SDs; backward weights reversed the "
        f"days, and persistent weights took the session before as the instrument {OURS}. An "
        "animal was usable if its weights were defined and its halves' agreement (the smallest "
        f"share of variance that they had in common) was at least {MIN_AGREEMENT:g} and at least "
        f"3/√pairs {OURS}."
    )
    if has_evidence(analysis):
        yield from _rule(analysis)
    names = [
        "each mouse left out" if kind_of(name) == LEFT_OUT else name for name in controls(analysis)
    ]
    if names:
        yield (
            "The headline statistics were repeated under these controls: "
            f"{'; '.join(dict.fromkeys(names))} {OURS}."
        )
    if controls(analysis, "pair classes"):
        yield f"Classes of pairs by {settings.pair_label} were compared within animals {OURS}."
    for name, stimuli in settings.stimulus_subsets.items():
        yield (
            f"NC from the stimuli “{name}” ({_named(stimuli)}) was compared with NC from any "
            f"others {OURS}."
        )


def _rule(analysis: Analysis) -> Iterator[str]:
    levels = analysis.tables["verdicts"].query("control == 'none'")["level"]
    level = confidence(levels.max() if len(levels) else 0.95)
    allowance = "" if level == "95%" else " (95%, Bonferroni-corrected for periods and groups)"
    yield (
        "The correlogram was the correlation, over pairs, of SC and NC on one day with SC and NC "
        "on the same or a later day, freed of measurement noise by crossing the halves of each "
        f"day's trials {OURS}. The verdicts used these correlations for successive sessions, "
        "always with mean responses as the tuning, after each trial's z-scored residuals were "
        "projected off its stimulus's population vector to remove a shared gain. For SC → NC, with "
        "0 and 1 for the two sessions, let x = r(SC₀, NC₁), y = r(NC₀, SC₁), a = r(SC₀, SC₁), "
        "b = r(NC₀, NC₁), c = r(SC, NC) in each session, and s = √(1 - c²). The link was "
        "(x - c₀b)/s₀², the two arrows were (x - c₁a)/s₁ - (y - c₀a)/s₀ and "
        "(x - c₀b)/s₀ - (y - c₁b)/s₁, and the leads were x - c₀ and x - c₁; NC → SC swapped the "
        "roles. Each was averaged over a mouse's pairs of sessions, and held if its "
        f"{level} t-interval over usable mice{allowance} was above {MARGIN:g}. The verdict was "
        f"undetermined with under {MIN_MICE} usable mice or under half, none if the link did not "
        "hold, and otherwise at least coupled. It was asymmetric if both arrows also held after a "
        "charge for growth; after that charge and without any one pair of sessions, where there "
        f"were several; and, with the link above 0, without the {N_MODES} leading modes of the "
        f"noise of each two sessions. The charge was {GROWTH_CHARGE} times the log growth of the "
        "noise-free SD of NC (of SC for NC → SC) between two sessions, if positive; we took the "
        "lower end of its 95% interval over mice, or its mean where a period had one pair of "
        f"sessions or under {MIN_MICE} mice had that pair. The verdict was directional if the "
        "intervals of both leads were above 0 as well, and the other direction's mean lead was "
        f"below 0 {OURS}."
    )


def _inference(analysis: Analysis) -> Iterator[str]:
    name = unit(analysis)
    if len(analysis.tables["fields"]) == 1:
        yield f"With a single field we give estimates and no test over animals {OURS}."
    else:
        yield (
            "The mouse was the unit of inference, with pairs pooled over its fields and a "
            f"period's intervals {OURS}."
            if name == "mouse"
            else f"With under {MIN_MICE} mice the field was the unit of inference, so the tests "
            f"reach no further than the animals recorded {OURS}."
        )
        yield (
            "We used two-sided t-tests with 95% confidence intervals, against zero or paired, or a "
            f"jackknife leaving out each {name} where most had too few pairs, with Bonferroni "
            f"correction within each family of tests {OURS}."
        )
        if len(groups(analysis)) > 1:
            yield f"Groups of mice were compared by Welch's test {OURS}."
        yield f"Contrasts are given with Hedges' g and its 95% interval {OURS}."
    count = analysis.settings.n_resamples
    yield (
        f"The published tests on pooled pairs ({counted(count, 'bootstrap')} against as many label "
        "shuffles; Wilcoxon signed-rank for indices, Mann-Whitney for slopes; Bonferroni "
        "correction) were computed as a reproduction only."
    )


def _named(stimuli: Sequence[str]) -> str:
    if len(stimuli) > MAX_NAMED:
        return f"{counted(len(stimuli), 'stimulus')}, listed in provenance.json"
    return ", ".join(stimuli)

# Written by `make reference`.
$defs:
  Synthetic:
    additionalProperties: false
    description: A simulated study, used when no `fields` sheet is given.
    properties:
      n_neurons:
        default: 150
        description: Neurons in a field.
        maximum: 20000
        minimum: 1
        title: N Neurons
        type: integer
      n_stimuli:
        default: 34
        description: Stimuli.
        maximum: 10000
        minimum: 1
        title: N Stimuli
        type: integer
      n_trials:
        default: 20
        description: Trials of each stimulus on each day.
        maximum: 10000
        minimum: 1
        title: N Trials
        type: integer
      days:
        default:
        - 1
        - 3
        - 5
        - 7
        description: Imaging days. Drift and pull act once between two of them.
        items:
          type: number
        minItems: 1
        title: Days
        type: array
      tuning_drift:
        default: 0.6
        description: Random change of tuning in one interval, in units of its SD.
        minimum: 0
        title: Tuning Drift
        type: number
      loading_drift:
        default: 0.6
        description: Random change of the noise loadings in one interval, in units of their SD.
        minimum: 0
        title: Loading Drift
        type: number
      pull:
        default: 0.3
        description: 'How far the loadings move toward the day before''s tuning: the plasticity. 0 is
          none.'
        maximum: 1
        minimum: 0
        title: Pull
        type: number
      noise:
        default: 0.8
        description: SD of trial noise, relative to that of a typical tuning curve.
        minimum: 0
        title: Noise
        type: number
      skew:
        default: 0.4
        description: Log-normal shape of the noise; 0 is Gaussian.
        minimum: 0
        title: Skew
        type: number
      gain:
        default: 0.2
        description: SD of the log of a gain that all neurons share on each trial.
        minimum: 0
        title: Gain
        type: number
      lost:
        default: 0.05
        description: Chance that a cell is not seen on a day.
        maximum: 1
        minimum: 0
        title: Lost
        type: number
      n_mice:
        default: 6
        description: Mice.
        maximum: 10000
        minimum: 1
        title: N Mice
        type: integer
      fields_per_mouse:
        default: 2
        description: Fields of each mouse.
        maximum: 1000
        minimum: 1
        title: Fields Per Mouse
        type: integer
      total_neurons:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: Neurons shared evenly among all fields, in place of `n_neurons`.
        title: Total Neurons
    title: Synthetic
    type: object
additionalProperties: false
description: Options of an analysis.
properties:
  fields:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: The sheet that lists the recordings. Without one, a simulated study is analysed.
    title: Fields
  name:
    anyOf:
    - maxLength: 100
      pattern: ^\w[\w.-]*$
      type: string
    - type: 'null'
    default: null
    description: 'Results go to `results/<name>/`. By default the sheet''s name, its folder''s if it is

      `fields.csv`, or `demo`.'
    title: Name
  seed:
    default: 0
    description: All random numbers derive from this and from the identity of what is computed.
    minimum: 0
    title: Seed
    type: integer
  center:
    default: auto
    description: 'How trials become a tuning curve. `auto` is the median, unless most neurons'' median
      tuning

      is flat; it is decided once a study.'
    enum:
    - auto
    - median
    - mean
    title: Center
    type: string
  resampling:
    default: halves
    description: How trials are resampled for the correlations.
    enum:
    - halves
    - bootstrap
    - none
    title: Resampling
    type: string
  n_resamples:
    default: 100
    description: Resamples of trials, and bootstraps and shuffles of pairs.
    maximum: 100000
    minimum: 1
    title: N Resamples
    type: integer
  min_active_trials:
    default: 8
    description: A neuron needs this many trials on a day that differ from its commonest value.
    minimum: 0
    title: Min Active Trials
    type: integer
  bins:
    anyOf:
    - type: integer
    - items:
        type: number
      type: array
    default:
    - -1.0
    - 0.0
    - 0.1
    - 0.2
    - 0.3
    - 0.4
    - 0.5
    - 0.6
    - 1.0
    description: Edges of the correlation bins from -1 to 1, or a number of quantile bins.
    title: Bins
  min_pairs:
    default: 10
    description: Pairs that a bin or subgroup needs.
    minimum: 2
    title: Min Pairs
    type: integer
  max_lag:
    default: 8
    description: The longest lag of volatility, in imaging sessions.
    minimum: 1
    title: Max Lag
    type: integer
  periods:
    additionalProperties:
      maxItems: 2
      minItems: 2
      prefixItems:
      - type: number
      - type: number
      type: array
    default: {}
    description: 'Named ranges of days, such as `before: [1, 3]`. Each is analysed apart, and they are

      compared. With none there is one period, `all`.'
    title: Periods
    type: object
  pool_gaps:
    default: false
    description: Pool intervals of different lengths. Otherwise each length is analysed apart.
    title: Pool Gaps
    type: boolean
  synthetic:
    $ref: '#/$defs/Synthetic'
    default:
      n_neurons: 150
      n_stimuli: 34
      n_trials: 20
      days:
      - 1.0
      - 3.0
      - 5.0
      - 7.0
      tuning_drift: 0.6
      loading_drift: 0.6
      pull: 0.3
      noise: 0.8
      skew: 0.4
      gain: 0.2
      lost: 0.05
      n_mice: 6
      fields_per_mouse: 2
      total_neurons: null
    description: The simulated study.
title: Settings
type: object

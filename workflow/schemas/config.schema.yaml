# Written by `make reference`.
$defs:
  Deposit:
    additionalProperties: false
    description: Published recordings, and the dimensions by which their layout is recognised.
    properties:
      doi:
        anyOf:
        - pattern: ^10\.\d+/\w[\w.-]*$
          type: string
        - type: 'null'
        default: null
        description: The G-Node DOI to download, such as `10.12751/g-node.vnj8ip`.
        title: Doi
      address:
        default: https://doi.gin.g-node.org
        description: The server that has it.
        pattern: ^https?://\S+$
        title: Address
        type: string
      path:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: A zip or folder to use in place of the download.
        title: Path
      sha256:
        anyOf:
        - pattern: ^[0-9a-fA-F]{64}$
          type: string
        - type: 'null'
        default: null
        description: The zip's expected SHA-256. G-Node publishes none.
        title: Sha256
      attempts:
        default: 6
        description: Attempts in a row that may fail without getting further.
        maximum: 100
        minimum: 1
        title: Attempts
        type: integer
      timeout:
        default: 60
        description: Seconds of silence from the server after which an attempt has failed.
        exclusiveMinimum: 0
        title: Timeout
        type: number
      days:
        default: []
        description: The imaging days of every field, in order.
        items:
          type: number
        title: Days
        type: array
      n_stimuli:
        anyOf:
        - minimum: 2
          type: integer
        - type: 'null'
        default: null
        description: Stimuli.
        title: N Stimuli
      n_trials:
        anyOf:
        - minimum: 2
          type: integer
        - type: 'null'
        default: null
        description: Trials of each stimulus on each day.
        title: N Trials
      n_mice:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: Mice. This and the next two are checked if they are set.
        title: N Mice
      n_fields:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: Fields of all mice together.
        title: N Fields
      n_neurons:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: Neurons of all fields together.
        title: N Neurons
    title: Deposit
    type: object
  Exposure:
    additionalProperties: false
    description: An experiment in which some stimuli are played between the imaging days, and others not.
    properties:
      exposed:
        title: Exposed
        description: The stimuli that were played between the imaging days; 3 or more.
        default: []
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
      withheld:
        title: Withheld
        description: 'The stimuli that they are compared with, which were not played; 3 or more. Those
          in neither

          list are the probes, from which the noise correlations are taken.'
        default: []
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
      swapped:
        title: Swapped
        description: 'The mice in which the two lists changed roles. Swapping them in half of the mice
          cancels any

          difference between the two sets of stimuli themselves.'
        default: []
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
    title: Exposure
    type: object
  Reading:
    additionalProperties: false
    description: How a lab's own files are read.
    properties:
      variable:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'The array or series to read, such as `spks`, `F_dff` or `data.traces`. With a `*`,
          the

          arrays that match are the neurons.'
        title: Variable
      axes:
        title: Axes
        description: The array's axes in order, such as `time neuron`. Known tools' files need none.
        default: []
        anyOf:
        - items:
            enum:
            - day
            - neuron
            - stimulus
            - trial
            - time
            type: string
          type: array
        - type:
          - string
          - number
      days:
        title: Days
        description: The days along an array's `day` axis.
        default: []
        anyOf:
        - items:
            type: number
          type: array
        - type:
          - string
          - number
      rate:
        title: Rate
        description: Frames a second. It overrides the file's, and there is no default.
        default: null
        anyOf:
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
      times:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'Each frame''s time: an array in the same file, or a file of its own. It is in seconds,
          unless

          a column''s name or `rate` shows that it is in milliseconds.'
        title: Times
      times_column:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The column of the file `times` that has each frame's time.
        title: Times Column
      trials:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The table of trials, or the name of an NWB file's intervals.
        title: Trials
      frames:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'A table with a row for each frame: its stimulus or position, its trial or lap, and

          covariates. Beside `trials`, it gives only covariates.'
        title: Frames
      time_column:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'The column of `frames` with each row''s time, on the recording''s clock. `none`
          says

          that its times are not to be used.'
        title: Time Column
      frame_column:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'The column of `frames` that says which frame of the recording each row belongs to,
          or

          `none`.'
        title: Frame Column
      direction_column:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'The column of `frames` with the running direction, if it is not called `direction`.
          With

          `none`, the direction is found from the position.'
        title: Direction Column
      speed_column:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'The column of `frames` with the speed for `min_speed`, if it is not called `speed`.
          With

          `none`, the speed is found from the position.'
        title: Speed Column
      min_likelihood:
        title: Min Likelihood
        description: 'Tracked positions that are less sure than this, as DeepLabCut states it, are missing.
          It is

          needed if any likelihood is under 0.6.'
        default: null
        anyOf:
        - maximum: 1
          minimum: 0
          type: number
        - type: 'null'
      max_lost:
        title: Max Lost
        description: 'The share of a day''s trials or frames that may lie outside the recording, lack
          a row, or

          contradict their lap. More is an error.'
        default: 0.1
        maximum: 1
        minimum: 0
        type: number
      stimulus:
        title: Stimulus
        description: 'The column of `trials` or `frames`, or an array in the same file, that names each
          trial''s

          stimulus. With several, each combination of their values is a stimulus.'
        default: []
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
      stimulus_bins:
        title: Stimulus Bins
        description: 'For a continuous stimulus in `frames`, such as a position: the number of equal bins
          within

          `stimulus_range`, or the bins'' edges.'
        default: []
        anyOf:
        - items:
            type: number
          type: array
        - type:
          - string
          - number
      stimulus_range:
        title: Stimulus Range
        description: The two ends of the track or movie, between which the bins lie.
        default: null
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - type: number
          - type: number
          type: array
        - type: 'null'
        - type:
          - string
          - number
      repeat_column:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'The column of `frames` that counts laps, repeats or trials, if its name is unusual.
          With

          `none`, they are found from the stimulus or position.'
        title: Repeat Column
      by_direction:
        default: false
        description: Take each bin of a track as two stimuli, one for each running direction.
        title: By Direction
        type: boolean
      min_speed:
        title: Min Speed
        description: 'Leave out the frames in which the animal is slower than this, by the column `speed`
          of

          `frames`, or else in units of position a second.'
        default: 0
        minimum: 0
        type: number
      stimuli:
        title: Stimuli
        description: Keep only the trials with these stimuli, as in a log that holds other events too.
        default: []
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
      exclude_stimuli:
        title: Exclude Stimuli
        description: Leave out the trials with these stimuli, such as blanks.
        default: []
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
      part:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: 'Which of the folders that Suite2p joined in one run this row is, counted from 1.
          If the sheet

          has a day for each folder, they are taken in order.'
        title: Part
      trials_count_from:
        title: Trials Count From
        description: 'For days that are joined in one file: whether a day''s trials count from its own
          first frame,

          or from that of the whole run. It is needed where both would fit.'
        default: null
        anyOf:
        - enum:
          - session
          - run
          type: string
        - type: 'null'
      onset:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The column of `trials` with each trial's start, if its name is unusual.
        title: Onset
      covariates:
        title: Covariates
        description: Columns of `trials` or `frames`, or arrays in the same file, to pass on to the controls.
        default: []
        anyOf:
        - items:
            type:
            - string
            - number
          type: array
        - type:
          - string
          - number
      unit:
        title: Unit
        description: The unit of `trials`, unless a column's name says it, as `start_frame` does.
        default: null
        anyOf:
        - enum:
          - frames
          - seconds
          - milliseconds
          type: string
        - type: 'null'
      first_frame:
        anyOf:
        - maximum: 1
          minimum: 0
          type: integer
        - type: 'null'
        default: null
        description: Whether `trials` counts frames from 0 or from 1.
        title: First Frame
      window:
        title: Window
        description: 'The response is the mean from the first to just before the second, relative to onset.
          Without

          one, it is the mean from each trial''s start to just before its stop.'
        default: null
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - type: number
          - type: number
          type: array
        - type: 'null'
        - type:
          - string
          - number
      baseline:
        title: Baseline
        description: A window whose mean is subtracted from each trial.
        default: null
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - type: number
          - type: number
          type: array
        - type: 'null'
        - type:
          - string
          - number
      window_unit:
        title: Window Unit
        description: 'The unit of `window` and `baseline`, if it is not that of `trials`. With trials
          in

          milliseconds, it is seconds.'
        default: null
        anyOf:
        - enum:
          - frames
          - seconds
          type: string
        - type: 'null'
      time_course:
        default: false
        description: Keep an array's time axis as well, as the field's `time_course`.
        title: Time Course
        type: boolean
      dff:
        default: false
        description: Divide each response by its baseline as well.
        title: Dff
        type: boolean
      neuropil:
        title: Neuropil
        description: 'The share of the neuropil to subtract. For Suite2p''s `F` the default is the one
          it was run

          with, or 0.7.'
        default: null
        anyOf:
        - minimum: 0
          type: number
        - type: 'null'
      neuropil_variable:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The neuropil's array or series, outside Suite2p's own files.
        title: Neuropil Variable
      positions:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: An array in the same file with each ROI's position.
        title: Positions
      match:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'The file or Track2p folder that matches cells across days, or `aligned` if each
          row is the

          same cell on every day.'
        title: Match
      match_column:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'This day''s column of the match table, by name or counted from 1. By default the
          columns

          follow the order of the days.'
        title: Match Column
      match_variable:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The match table's array, in a file with several.
        title: Match Variable
      match_base:
        anyOf:
        - maximum: 1
          minimum: 0
          type: integer
        - type: 'null'
        default: null
        description: Whether a plain match table counts ROIs from 0 or from 1.
        title: Match Base
      match_among:
        title: Match Among
        description: Whether the match table counts all ROIs, or only those accepted as cells.
        default: null
        anyOf:
        - enum:
          - all
          - accepted
          type: string
        - type: 'null'
      match_threshold:
        title: Match Threshold
        description: The `iscell_thr` of a Track2p `match_mat`, if its `track_ops.npy` is not beside it.
        default: null
        anyOf:
        - maximum: 1
          minimum: 0
          type: number
        - type: 'null'
      id_column:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'The column of NWB''s ROI table, or an array in the same file, with each ROI''s id.
          Alone, it

          names a cell on every day; with `match`, the match table holds these ids.'
        title: Id Column
    title: Reading
    type: object
  Synthetic:
    additionalProperties: false
    description: A simulated study, used when no `fields` sheet is given.
    properties:
      n_neurons:
        default: 150
        description: Neurons in a field.
        maximum: 250000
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
        default: 0.7
        description: 'How far the loadings move toward the day before''s tuning: the plasticity. 0 is
          none.'
        maximum: 1
        minimum: 0
        title: Pull
        type: number
      noise:
        default: 3.6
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
      active_share:
        default: 0.3
        description: 'The share of trials on which a neuron responds; its smaller responses are zero.
          With

          `noise: 0.8` and `pull: 0.3`, a share of 1 gives a strong, clean signal.'
        exclusiveMinimum: 0
        maximum: 1
        title: Active Share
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
      alignment:
        default: 0
        description: 'A fixed share of tuning weights in the noise loadings: SC and NC agree with no plasticity.'
        maximum: 1
        minimum: 0
        title: Alignment
        type: number
      event_rate:
        default: 0
        description: 'If above 0, responses are Poisson counts, in place of `active_share`. With a `noise`
          of

          0.8, this is about their mean.'
        minimum: 0
        title: Event Rate
        type: number
      missing_trials:
        default: 0
        description: Chance that a trial did not happen.
        maximum: 1
        minimum: 0
        title: Missing Trials
        type: number
      within_day_drift:
        default: 0
        description: SD of each neuron's linear change from a day's first repeat to its last.
        minimum: 0
        title: Within Day Drift
        type: number
      mismatched:
        default: 0
        description: Share of cells that are mistaken for one another on each day.
        maximum: 1
        minimum: 0
        title: Mismatched
        type: number
      signal_growth:
        default: 0
        description: Relative change of tuning strength in one interval; negative is fading.
        exclusiveMinimum: -1
        title: Signal Growth
        type: number
      signal_variation:
        default: 0
        description: SD of the log of each neuron's tuning strength from day to day.
        minimum: 0
        title: Signal Variation
        type: number
      excitability:
        default: 0
        description: SD of the log of a daily factor on each neuron's drive, before events are drawn.
        minimum: 0
        title: Excitability
        type: number
      state:
        default: 0
        description: SD of a brain state that adds to all neurons on each trial, recorded as `running`.
        minimum: 0
        title: State
        type: number
      state_growth:
        default: 0
        description: Relative change of that SD in one interval.
        exclusiveMinimum: -1
        title: State Growth
        type: number
      carry_over:
        default: 0
        description: Share of each response that lingers into the next trial.
        maximum: 1
        minimum: 0
        title: Carry Over
        type: number
      neuropil:
        default: 0
        description: Share of its neighbours' mean response that contaminates each neuron.
        maximum: 1
        minimum: 0
        title: Neuropil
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
    title: Fields
    description: 'The sheet that lists the recordings. Without one, a simulated study is analysed. In
      a

      settings file, this path, `deposit.path` and those of `models` start from the file''s folder.'
    default: null
    anyOf:
    - type: string
    - type: 'null'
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
    title: Center
    description: 'How trials become a tuning curve in the stored correlations and the published statistics.

      `auto` is the paper''s median, unless that flattens the tuning of over a tenth of the active

      cells. It is decided once a study.'
    default: auto
    enum:
    - auto
    - median
    - mean
    type: string
  own_center:
    title: Own Center
    description: The same for drift and the one-day statistics. `auto` is the mean, unless `center` is
      set.
    default: auto
    enum:
    - auto
    - median
    - mean
    type: string
  resampling:
    title: Resampling
    description: How trials are resampled for the correlations.
    default: halves
    enum:
    - halves
    - bootstrap
    - none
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
  duplicate_threshold:
    anyOf:
    - exclusiveMinimum: 0
      maximum: 1
      type: number
    - type: 'null'
    default: 0.9
    description: 'Two cells of a field are taken as one if their noise correlation is above this on every
      day

      that they share. The one seen on fewer days is left out and listed. 1 or `null` keeps all.'
    title: Duplicate Threshold
  block_size:
    default: 1000
    description: 'The most neurons that are paired with one another. A larger field is split into equal
      random

      blocks, the same on every day, and its pairs are those within blocks.

      Blocks of under a few hundred lose power.'
    minimum: 10
    title: Block Size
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
    title: Periods
    description: 'Named ranges of days, each as its first and last day, such as `before: [1, 3]`. Each
      is

      analysed apart, and they are compared. With none there is one period, `all`.'
    default: {}
    anyOf:
    - additionalProperties:
        maxItems: 2
        minItems: 2
        prefixItems:
        - type: number
        - type: number
        type: array
      type: object
    - type: 'null'
  pool_gaps:
    default: false
    description: Pool intervals of different lengths. Otherwise each length is analysed apart.
    title: Pool Gaps
    type: boolean
  n_halvings:
    default: 10
    description: Halvings of the trials for the correlogram, the verdict and the same-day control.
    maximum: 10000
    minimum: 1
    title: N Halvings
    type: integer
  regress:
    title: Regress
    description: 'What to regress out of each neuron''s responses: covariates, `population_mean`, or

      `previous_trial`, which is its own response on the trial before and needs `trial_time`.'
    default: []
    anyOf:
    - items:
        type:
        - string
        - number
      type: array
    - type:
      - string
      - number
  min_distance:
    default: 0
    description: Drop pairs closer than this, in the unit of `position`.
    minimum: 0
    title: Min Distance
    type: number
  responsive_only:
    default: false
    description: 'Keep the neurons whose responses differ between stimuli (ANOVA, p < 0.05) in a quarter
      of

      a day''s trials, and analyse the other trials.'
    title: Responsive Only
    type: boolean
  confirmed_only:
    default: false
    description: 'Keep each cell only over its longest run of days in which its noise correlations confirm

      every match. This favours cells whose noise correlations are stable.'
    title: Confirmed Only
    type: boolean
  keep_trials:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: 'A condition on the covariates, written as in `trial_classes`, such as `speed < 2`. Other

      trials are left out.'
    title: Keep Trials
  remapping:
    default: false
    description: Analyse a field even if its cells do not resemble their matches, by tuning or by noise.
    title: Remapping
    type: boolean
  noise_stimuli:
    title: Noise Stimuli
    description: Take noise correlations from these stimuli alone. Signal correlations always use all.
    default: []
    anyOf:
    - items:
        type:
        - string
        - number
      type: array
    - type:
      - string
      - number
  zscore_noise:
    default: false
    description: 'Z-score each neuron''s responses within each stimulus before noise correlations are
      taken, so

      that every stimulus counts equally. The correlogram and the verdict do not use this.'
    title: Zscore Noise
    type: boolean
  successive_noise:
    default: false
    description: 'In the correlogram and the verdict, take noise correlations from the differences between

      successive repeats of each stimulus, so that tuning which changes within a session is not

      counted as noise. It needs 8 trials, and costs power where responses are sparse.'
    title: Successive Noise
    type: boolean
  compare:
    title: Compare
    description: 'Columns of the sheet that vary within a mouse, such as `area` or `condition`. Each value
      is

      analysed apart, and they are compared within mice. Rows of one field that differ in them become

      fields of their own. In Python, pass it to `read_study`.'
    default: []
    anyOf:
    - items:
        type:
        - string
        - number
      type: array
    - type:
      - string
      - number
  trial_classes:
    title: Trial Classes
    description: 'Named kinds of trial, each a condition on a covariate, such as `running: speed > 2`.
      Each

      kind is analysed apart, on equally many trials, and they are compared within mice. A single

      kind is compared with its opposite.'
    default: {}
    anyOf:
    - additionalProperties:
        type: string
      type: object
    - type: 'null'
  stimulus_subsets:
    title: Stimulus Subsets
    description: 'Named sets of stimuli, such as `conditioned: [12]`. Each is analysed as `noise_stimuli`

      beside the main analysis, and compared with the rest.'
    default: {}
    anyOf:
    - additionalProperties:
        items:
          type: string
        type: array
      type: object
    - type: 'null'
  exposure:
    description: 'The exposure experiment, which tests whether noise correlations move toward the signal

      correlations of stimuli that were played between the imaging days. A simulated study then

      simulates it too.'
    default:
      exposed: []
      withheld: []
      swapped: []
    anyOf:
    - $ref: '#/$defs/Exposure'
    - type: 'null'
  pair_label:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: 'A label of neurons, such as `cell_type`. Each class of pairs is analysed beside the
      main

      analysis, and the classes are compared.'
    title: Pair Label
  pair_class:
    anyOf:
    - maxItems: 2
      minItems: 2
      prefixItems:
      - type: string
      - type: string
      type: array
    - type: 'null'
    default: null
    description: Restrict the main analysis to pairs with these two values of `pair_label`.
    title: Pair Class
  robustness:
    default: true
    description: Repeat the headline statistics under every control that the data allow.
    title: Robustness
    type: boolean
  robustness_distance:
    default: 30
    description: The `min_distance` of that control.
    minimum: 0
    title: Robustness Distance
    type: number
  models:
    title: Models
    description: 'The models to fit: built-in names, or your own as `file.py:Name`. `[]` skips the fit.'
    default:
    - linear
    - balanced
    - split
    - prism
    anyOf:
    - items:
        type:
        - string
        - number
      type: array
    - type:
      - string
      - number
  fit_effort:
    default: 1
    description: Scales the number of simulations in the fit.
    maximum: 100
    minimum: 0.5
    title: Fit Effort
    type: number
  paper_size:
    default: quick
    description: The size of a paper's experiments, such as the target `eppler`. `full` is the paper's
      own.
    enum:
    - quick
    - full
    title: Paper Size
    type: string
  memory_limit:
    anyOf:
    - exclusiveMinimum: 0
      type: number
    - type: 'null'
    default: null
    description: 'The GiB of memory that the run may use, or on a cluster that one job may. A study that
      needs

      more is refused at once. By default it is all of this machine''s, and on a cluster unlimited.'
    title: Memory Limit
  reading:
    description: How a lab's own files are read. A sheet's column of the same name overrides each of these.
    default:
      variable: null
      axes: []
      days: []
      rate: null
      times: null
      times_column: null
      trials: null
      frames: null
      time_column: null
      frame_column: null
      direction_column: null
      speed_column: null
      min_likelihood: null
      max_lost: 0.1
      stimulus: []
      stimulus_bins: []
      stimulus_range: null
      repeat_column: null
      by_direction: false
      min_speed: 0.0
      stimuli: []
      exclude_stimuli: []
      part: null
      trials_count_from: null
      onset: null
      covariates: []
      unit: null
      first_frame: null
      window: null
      baseline: null
      window_unit: null
      time_course: false
      dff: false
      neuropil: null
      neuropil_variable: null
      positions: null
      match: null
      match_column: null
      match_variable: null
      match_base: null
      match_among: null
      match_threshold: null
      id_column: null
    anyOf:
    - $ref: '#/$defs/Reading'
    - type: 'null'
  deposit:
    description: Published recordings that the workflow fetches and analyses, in place of `fields`.
    default:
      doi: null
      address: https://doi.gin.g-node.org
      path: null
      sha256: null
      attempts: 6
      timeout: 60.0
      days: []
      n_stimuli: null
      n_trials: null
      n_mice: null
      n_fields: null
      n_neurons: null
    anyOf:
    - $ref: '#/$defs/Deposit'
    - type: 'null'
  synthetic:
    description: The simulated study, in place of `fields` or `deposit`.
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
      pull: 0.7
      noise: 3.6
      skew: 0.4
      active_share: 0.3
      gain: 0.2
      lost: 0.05
      alignment: 0.0
      event_rate: 0.0
      missing_trials: 0.0
      within_day_drift: 0.0
      mismatched: 0.0
      signal_growth: 0.0
      signal_variation: 0.0
      excitability: 0.0
      state: 0.0
      state_growth: 0.0
      carry_over: 0.0
      neuropil: 0.0
      n_mice: 6
      fields_per_mouse: 2
      total_neurons: null
    anyOf:
    - $ref: '#/$defs/Synthetic'
    - type: 'null'
title: Settings
type: object

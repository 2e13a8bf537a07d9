site_name: corrnet
site_description: Signal and noise correlations of neurons tracked over days
use_directory_urls: false  # so that site/index.html opens without a server
exclude_docs: generate.py
theme:
  name: readthedocs
  highlightjs: false  # the pages load nothing from elsewhere
extra_css: [tables.css]
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Home: index.md
  - Use:
      - Tutorial: tutorial.md
      - Your data: data.md
      - Movies, tracks and running speed: frames.md
      - Areas, conditions and kinds of trial: comparisons.md
      - File formats: formats.md
      - Matching cells: matching.md
      - Reading the results: results.md
      - Figures: figures.md
      - The exposure experiment: exposure.md
      - Clusters and large studies: cluster.md
      - The paper's recordings: gnode.md
  - Understand:
      - Methods: methods.md
      - Calibration: calibration.md
      - Models, and adding one: models.md
      - The fit: fit.md
      - Recovery: recovery.md
  - Papers:
      - Eppler et al.: eppler.md
      - SPLiT: split.md
      - PRISM: prism.md
  - Look up:
      - Settings: settings.md
      - Python API: api.md
      - Contributing: contributing.md
      - Adding a reader: readers.md
      - Speed: speed.md

site_name: corrnet
site_description: Signal and noise correlations of neurons tracked over days
exclude_docs: generate.py
theme:
  name: material
  font: false  # the pages load nothing from elsewhere
  features: [navigation.sections, content.code.copy]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - offline  # so that site/index.html and its search work without a server
extra:
  polyfills: [iframe-worker.js]
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Home: index.md
  - Using corrnet:
      - "Tutorial: Suite2p and CellReg": tutorial.md
      - Your data: data.md
      - File formats: formats.md
      - Matching cells: matching.md
      - Movies, tracks and running speed: frames.md
      - Areas, conditions and kinds of trial: comparisons.md
      - Reading the results: results.md
      - Figures: figures.md
      - The exposure experiment: exposure.md
      - Clusters and large studies: cluster.md
      - Speed: speed.md
      - Settings: settings.md
      - Python API: api.md
      - Adding a reader: readers.md
      - Contributing: contributing.md
  - Methods:
      - Statistics and tests: methods.md
      - Calibration: calibration.md
      - The fit: fit.md
      - Recovery: recovery.md
  - The three papers' models:
      - Models, and adding one: models.md
      - Eppler et al.: eppler.md
      - Their recordings on G-Node: gnode.md
      - SPLiT: split.md
      - PRISM: prism.md

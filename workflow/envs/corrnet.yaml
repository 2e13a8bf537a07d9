# For `--software-deployment-method conda` in a checkout. A plain run ignores this file.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11
  - pip
  - pip:
      - --editable ../..

# For `--software-deployment-method conda` in a checkout. A plain run ignores this file.
channels:
  - conda-forge
dependencies:
  - python =3.13  # the newest for which every dependency has a wheel
  - pip
  - pip:
      - --editable ../..

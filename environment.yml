name: bearing-tf
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14  # TensorFlow has no build for 3.15
  - pip
  - pip:  # conda-forge's TensorFlow lags, so the stack comes from pip; pyproject.toml has the bounds
      - tensorflow
      - keras
      - numpy
      - scipy
      - scikit-learn
      - matplotlib
      - jupyterlab
      - nbval
      - -e .[test]  # with an NVIDIA GPU on Linux or WSL2, write .[test,gpu]

# The defaults. `--variant cuda=13.0` or `--variant python=3.12` on rattler-build's command line overrides one.
cuda:
  - none
python:
  - "3.13"

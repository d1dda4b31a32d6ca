# The linters of ./run lint.
name: pathvg-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clang-22
  - mypy
  - numpy  # For its types.
  - ruff
  - shellcheck

# The linters of ./run lint.
name: pathvg-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - biome=2.4
  - clang-tools=22
  - clang-22
  - mypy
  - numpy  # For its types.
  - ruff
  - shellcheck

#!/usr/bin/env bash
# Called by ./run lint, with the linters on the PATH: lint.sh BUILD_FOLDER BUILD_PREFIX JOBS, or lint.sh --fix.
set -euo pipefail

mapfile -t sources < <(find examples include python src tools tests -name '*.cpp' -o -name '*.h')
if [[ $1 == --fix ]]; then
  clang-format -i "${sources[@]}"
  (cd web && biome check --write .)
  ruff format .
  ruff check --fix .
  exit
fi

clang-format --dry-run --Werror "${sources[@]}"
shellcheck --external-sources run .ci/run scripts/*.sh examples/*.sbatch
(cd web && biome ci --error-on-warnings .)
ruff format --check .
ruff check .
mypy benchmarks python scripts

# These are the files that the build compiles. Most are unity files, so LibTorch's headers are parsed once a layer.
# nanobind's own sources, which lie in the environment, are left out.
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' "$1/compile_commands.json" | grep -vF "$2/" |
  xargs -d '\n' -n 1 -P "$3" clang-tidy --quiet -p "$1" --config-file .clang-tidy \
  --header-filter="^$PWD/(examples|include|python|src|tools|tests)/" \
  --extra-arg="-isystem$2/include" --extra-arg="--sysroot=$("$2/bin/g++" -print-sysroot)" \
  --extra-arg="--gcc-install-dir=$(dirname "$("$2/bin/g++" -print-libgcc-file-name)")"

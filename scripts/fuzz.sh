#!/usr/bin/env bash
# Runs libFuzzer on our parsers under ASan and UBSan: fuzz.sh [SECONDS [TARGET...]]. Findings land in build-fuzz/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/environment.sh
source scripts/environment.sh

seconds=${1:-300}
targets=("${@:2}")
((${#targets[@]})) || targets=(csv glossary image json pth python_config safetensors viewer_log wordpiece xml yolo)

use_environment oracles environments/oracles.yml
python tests/fuzz/seeds.py build-fuzz/corpus
use_environment fuzz environments/fuzz.yml
clang=$prefix/bin/clang
use_environment cpu environment.yml
flags="-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
flags+=" --sysroot=$(g++ -print-sysroot) --gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")"
cmake -S . -B build-fuzz -G Ninja --log-level=WARNING -Wno-author -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_BUILD_TYPE=None -DCMAKE_BUILD_RPATH="$prefix/lib" -DCMAKE_CXX_COMPILER="$clang++" -DCMAKE_CXX_FLAGS="$flags" \
  -DPATHVG_BUILD_FUZZERS=ON -DPATHVG_BUILD_TESTS=OFF
cmake --build build-fuzz --parallel "$(job_count)" --target "${targets[@]/#/fuzz_}"

export LSAN_OPTIONS=suppressions=$PWD/tests/fuzz/leaks.txt
cd build-fuzz
status=0
printf '%s\n' "${targets[@]}" | xargs -P "$(nproc)" -I {} sh -c \
  "bin/fuzz_{} corpus/{} -max_total_time=$seconds -timeout=10 -artifact_prefix={}- 2>{}.log" || status=1
tail -n 2 "${targets[@]/%/.log}"
exit "$status"

# shellcheck shell=bash
# Makes conda-forge environments under .env/ in the working folder. Sourced by ./run.

micromamba_release=2.3.3-0

die() {
  echo "error: $*" >&2
  exit 2
}

# Fetches .env/bin/micromamba, and keeps it only if it matches the published checksum.
fetch_micromamba() {
  local platform address expected partial=.env/bin/micromamba.partial
  case $(uname -sm) in
    "Linux x86_64") platform=linux-64 ;;
    *) die "the environment is made for Linux on x86-64; elsewhere, build with CMake as docs/building.md shows" ;;
  esac
  address=${PATHVG_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_release}
  address=$address/micromamba-$platform
  echo "No micromamba, mamba or conda is on the PATH; fetching $address into .env/bin" >&2
  mkdir -p .env/bin
  if ! expected=$(curl -fsSL --retry 3 "$address.sha256") || ! curl -fsSL --retry 3 -o "$partial" "$address"; then
    rm -f "$partial"
    die "cannot fetch $address; install micromamba, or set PATHVG_MICROMAMBA_URL to a mirror of that release"
  fi
  if [[ $(sha256sum <"$partial") != "${expected:0:64}  -" ]]; then
    rm -f "$partial"
    die "$address does not match its published checksum"
  fi
  chmod +x "$partial"
  mv "$partial" .env/bin/micromamba
}

# Sets $installer.
find_installer() {
  for installer in micromamba mamba conda; do
    if type -P "$installer" >/dev/null; then return; fi
  done
  [[ -x .env/bin/micromamba ]] || fetch_micromamba
  installer=$PWD/.env/bin/micromamba
  export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$PWD/.env/micromamba}
}

# use_environment NAME FILE: makes .env/NAME unless it was made here from the same FILE, sets $prefix,
# and puts it first on the PATH.
use_environment() {
  prefix=$PWD/.env/$1
  local recipe
  recipe=$(echo "$prefix" && cat "$2")
  if [[ ! -f $prefix/.made-from || $(<"$prefix/.made-from") != "$recipe" ]]; then
    find_installer
    echo "Making the environment .env/$1 with $installer" >&2
    rm -rf "$prefix"
    "$installer" env create --yes --quiet --prefix "$prefix" --file "$2" >&2
    echo "$recipe" >"$prefix/.made-from"
  fi
  export PATH=$prefix/bin:$PATH
}

# A compiler job takes up to 2 GB.
job_count() {
  local by_memory
  by_memory=$(awk '/^MemAvailable/ { print int($2 / 2000000) + 1 }' /proc/meminfo)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((by_memory < $(nproc) ? by_memory : $(nproc)))}"
}

# Prints 13, 12 or none.
driver_cuda() {
  local major
  major=$(nvidia-smi 2>/dev/null | sed -n 's/.*CUDA \(UMD \)\?Version: *\([0-9]*\).*/\2/p') || true
  if ((${major:-0} >= 13)); then
    # CUDA 13 has no code for cards before Turing, such as the V100.
    if nvidia-smi --query-gpu=compute_cap --format=csv,noheader | grep -qE '^([0-6]\.|7\.[0-2])'; then echo 12; else echo 13; fi
  elif ((${major:-0} == 12)); then
    echo 12
  else
    [[ -z $major ]] || echo "warning: the driver supports CUDA $major, and pathvg needs 12; building for the CPU" >&2
    echo none
  fi
}

# use_build_environment [12|13|none]
use_build_environment() {
  local cuda=$1 overlay
  mkdir -p .env
  if [[ -n $cuda ]]; then echo "$cuda" >.env/cuda-choice; fi
  if [[ -f .env/cuda-choice ]]; then cuda=$(<.env/cuda-choice); else cuda=$(driver_cuda); fi
  if [[ $cuda == none ]]; then
    use_environment cpu environment.yml
  else
    # The overlay's packages replace those of the same name.
    overlay=environments/cuda$cuda.txt
    awk -F= 'NR == FNR { if (!/^#/) { line["  - " $1] = "  - " $0; added = added "  - " $0 "\n" }; next }
             !($1 in line) { print } END { printf "%s", added }' "$overlay" environment.yml >".env/cuda$cuda.yml"
    CONDA_OVERRIDE_CUDA=$(sed -n 's/^cuda-version=//p' "$overlay") use_environment "cuda$cuda" ".env/cuda$cuda.yml"
    export CUDACXX=$prefix/bin/nvcc CUDAHOSTCXX=$prefix/bin/g++ CUDA_PATH=$prefix/targets/x86_64-linux
  fi
  export CC=$prefix/bin/gcc CXX=$prefix/bin/g++
}

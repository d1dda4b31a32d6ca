#!/usr/bin/env bash
# Builds pathvg, tries it on a GPU, times it beside PyTorch, and prints one table. It needs no network and no weights,
# goes on past a failure, and ends within its time limit. docs/building.md says how to read the table.
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2

usage() {
  cat <<'TEXT'
usage: scripts/gpu_check.sh [--device cuda|cpu] [--output_dir FOLDER] [--minutes N] [--no_build]

  --device      cpu runs the same steps small, which tests this script on a machine without a GPU [cuda]
  --output_dir  Folder for gpu_check.txt, the table, and gpu_check.log, every step's output [runs/gpu_check]
  --minutes     Steps that have not ended by then are stopped, and count as failed [9, or 40 with --device cpu]
  --no_build    Use the programs and tests that are in the build folder already

PYTHON names the interpreter that has PyTorch. PATHVG_BUILD_DIR names the build folder.
TEXT
}

device=cuda output_dir=runs/gpu_check minutes='' builds=true
while (($#)); do
  case $1:${2:-} in
    --device:cuda | --device:cpu) device=$2 && shift ;;
    --output_dir:?*) output_dir=$(cd "$OLDPWD" && realpath -m "$2") && shift ;;
    --minutes:[1-9] | --minutes:[1-9][0-9]) minutes=$2 && shift ;;
    --no_build:*) builds=false ;;
    -h:* | --help:*) usage && exit 0 ;;
    *) usage >&2 && exit 2 ;;
  esac
  shift
done
[[ -n $minutes ]] || minutes=$([[ $device == cuda ]] && echo 9 || echo 40)
deadline=$((60 * minutes - 10)) # The last seconds are for stopping a step and printing the table.

mkdir -p "$output_dir" || exit 2
work=$(mktemp -d) || exit 2
mkdir "$work/steps"
stop_steps() {
  local process
  for process in "$work"/steps/*.pid; do [[ -f $process ]] && kill -KILL -- "-$(<"$process")" 2>/dev/null; done
  rm -rf "$work"
}
trap stop_steps EXIT

if [[ -f offline-pack/libraries.tar.xz ]]; then build_folder=build-offline; else build_folder=build; fi
export PATHVG_BUILD_DIR=${PATHVG_BUILD_DIR:-$build_folder} PYTHON=${PYTHON:-python3} HF_HUB_OFFLINE=1
PATH=$(realpath -m "$PATHVG_BUILD_DIR")/bin:$PATH
export device work builds PATH
labels=()

# start LABEL SECONDS FUNCTION [ARGUMENT...]: runs a function of gpu_check_steps.sh in the background, for at most that
# long on a GPU host. The last line that it prints goes into the table, and the status 77 means that it was skipped.
start() {
  local file=$work/steps/${#labels[@]} limit=$((deadline - SECONDS))
  labels+=("$1")
  if [[ $device == cuda ]] && (($2 < limit)); then limit=$2; fi
  echo "[$SECONDS s] $1" >&2
  (
    began=$SECONDS status=124
    if ((limit > 0)); then
      # timeout leads a process group of its own, so that a step's ranks and loaders can be ended with it.
      timeout --kill-after 2 "$limit" bash scripts/gpu_check_steps.sh "${@:3}" >"$file.log" 2>&1 </dev/null &
      echo $! >"$file.pid"
      wait $!
      status=$?
      kill -KILL -- "-$(<"$file.pid")" 2>/dev/null
      rm "$file.pid"
    fi
    echo "$status $((SECONDS - began))" >"$file.result"
  ) &
}

run() { start "$@" && wait; }

start 'Compile the tuned baseline' 330 compile_baseline
compiling=$!
disown "$compiling" # So that `wait` leaves it running.
run 'Build' 300 build
run 'Draw the data' 40 draw_data

# These steps use tiny models, so they share the card.
start 'GPU tests' 120 unit_tests
for model in transcp pknet dense; do start "Train and evaluate $model" 90 train_and_evaluate "$model"; done
start 'Stop and resume' 90 stop_and_resume
start 'Two ranks against one process' 90 two_ranks
wait
start 'Predict, against the CPU' 60 predict
start 'Search, against the CPU' 60 search
wait
while kill -0 "$compiling" 2>/dev/null; do sleep 0.5; done
run 'A batch that does not fit' 45 batch_too_large

# Each timing has the machine to itself. The most telling come first, in case the time runs out.
run 'Time pathvg, with loading' 60 time_pathvg auto true
run 'Time PyTorch as released, with loading' 60 time_baseline released true
run 'Time pathvg, without loading' 40 time_pathvg auto false
run 'Time PyTorch tuned, without loading' 90 time_baseline tuned false
run 'Time pathvg in fp32, with loading' 60 time_pathvg fp32 true
run 'Time PyTorch as released, without loading' 60 time_baseline released false
run 'Time PyTorch tuned, with loading' 90 time_baseline tuned true
run 'Speed over PyTorch' 5 speed_ratios

print_table() {
  local index status seconds result detail
  if [[ $device == cuda ]]; then nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>&1 | head -n 1; fi
  echo "$(nproc) cores of$(sed -n '/^model name/{s/.*://p;q}' /proc/cpuinfo), device $device, $SECONDS s in all"
  printf '%-42s %-8s %7s  %s\n' Step Result Seconds Detail
  for index in "${!labels[@]}"; do
    read -r status seconds <"$work/steps/$index.result"
    detail=$(grep -shv '^\s*$' "$work/steps/$index.log" | tail -n 1 | tr -d '[:cntrl:]' | cut -c 1-160)
    case $status in
      0) result=ok ;;
      77) result=skipped ;;
      124) result=FAILED detail='It ran out of time' ;;
      *) result=FAILED ;;
    esac
    printf '%-42s %-8s %7d  %s\n' "${labels[index]}" "$result" "$seconds" "$detail"
  done
}

for index in "${!labels[@]}"; do
  echo "=== ${labels[index]}"
  tail -c 200000 "$work/steps/$index.log" 2>/dev/null
done >"$output_dir/gpu_check.log"
print_table | tee "$output_dir/gpu_check.txt"
echo "Every step's output is in $output_dir/gpu_check.log" >&2
! grep -q '^.\{42\} FAILED' "$output_dir/gpu_check.txt"

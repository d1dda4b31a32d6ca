#!/usr/bin/env bash
# The steps of gpu_check.sh, which runs each as: gpu_check_steps.sh FUNCTION [ARGUMENT...]
# A step fails with its first failing command. The last line that it prints goes into the table.
set -euo pipefail
shopt -s inherit_errexit
: "${device:?}" "${work:?}" "${builds:?}"

tiny=(--config tests/support/tiny.json --data_root "$work/small")
if [[ $device == cuda ]]; then
  timing=(--batch_size 16 --batches 20 --repeats 2)
else
  timing=(--batch_size 1 --batches 1 --repeats 1)
  export TORCH_COMPILE_DISABLE=1 # Compiling for a CPU takes many minutes.
fi

fail() {
  echo "$*"
  exit 1
}

skip() {
  echo "$*"
  exit 77
}

# holds CONDITION: for numbers with decimals, which bash cannot compare.
holds() { awk "BEGIN { exit !($1) }"; }

# numbers_of KEY: the numbers that follow a key in JSON on standard input, one a line.
numbers_of() { tr -d ' \n' | grep -oE "\"$1\":\[?[-+0-9.e,]+" | sed 's/.*://' | tr -s '[,' '\n' | grep .; }

# largest_difference FILE FILE: between two lists of numbers, which must be equally long.
largest_difference() {
  [[ -s $1 && $(wc -l <"$1") == $(wc -l <"$2") ]] || fail "$1 and $2 hold different numbers of results" >&2
  paste "$1" "$2" | awk '{ gap = $1 > $2 ? $1 - $2 : $2 - $1; if (gap > most) most = gap } END { printf "%.2g", most }'
}

# expect_same_losses RUN RUN: the runs are in float64, so that the order of a GPU's sums hardly shows.
expect_same_losses() {
  local gap
  numbers_of loss <"$work/$1/metrics.jsonl" >"$work/$1.losses"
  numbers_of loss <"$work/$2/metrics.jsonl" >"$work/$2.losses"
  gap=$(largest_difference "$work/$1.losses" "$work/$2.losses")
  holds "$gap < 0.001" || fail "The losses differ by $gap"
  echo "The losses differ by at most $gap"
}

build() {
  [[ $builds == true ]] || skip "Using $PATHVG_BUILD_DIR as it is"
  if [[ -f offline-pack/libraries.tar.xz ]]; then
    scripts/offline.sh build model_tests
  else
    ./run build model_tests
  fi
  pathvg --version
}

draw_data() {
  local sentence='Nests of large pleomorphic tumor cells with hyperchromatic nuclei and eosinophilic cytoplasm, '
  local index side
  pathvg synth --output_dir "$work/small" --train_images 200 --test_images 20 --image_size 128
  pathvg synth --slide "$work/slide.tif" --slide_width 2048 --slide_height 2048 --tissue_share 1
  # For timing: JPEGs of RefPath's two sizes in turn, with texts that fill all 40 tokens.
  for side in 1024 2048; do
    pathvg synth --output_dir "$work/large/$side" --train_images 4 --test_images 1 --image_size "$side"
  done
  sentence=\"$sentence$sentence$sentence$sentence\"
  for index in 0 1 2 3; do
    for side in 1024 2048; do
      echo "{\"image\": \"$side/images/train_0000$index.jpg\", \"bbox\": [300, 300, 600, 600]," \
        "\"expression\": [$sentence], \"knowledge\": [$sentence, $sentence, $sentence]}"
    done
  done >"$work/large/train.jsonl"
  { printf '%s\n' '[PAD]' '[UNK]' '[CLS]' '[SEP]' , && tr -s ' ,"' '\n' <<<"${sentence,,}" | sort -u | grep .; } \
    >"$work/large/vocab.txt"
  echo 'Synthetic tissue'
}

unit_tests() {
  # On a CPU the ordinary tests already hold the full-size model to its reference outputs.
  local filter='*/cuda' report=$work/unit_tests.txt
  [[ $device == cuda ]] || filter='*/cpu:-Reference*'
  "$PATHVG_BUILD_DIR/tests/model_tests" "--gtest_filter=$filter" | tee "$report" ||
    fail "Failed: $(sed -n 's/^\[  FAILED  \] \([A-Z][^ ,]*\).*/\1/p' "$report" | sort -u | xargs)"
  if grep -q SKIPPED "$report"; then fail 'The tests found no GPU'; fi
  grep -oE '[1-9][0-9]* tests?\.$' "$report" | sed 's/\.$/ passed/'
}

train_and_evaluate() {
  local run=$work/$1 losses options=()
  if [[ $1 == dense ]]; then options=(--aug_window 0.3 --aug_surround); fi
  pathvg train "${tiny[@]}" --model "$1" "${options[@]}" --device "$device" --precision auto --batch_size 8 \
    --max_steps 200 --log_every 20 --freeze_epochs 1 --output_dir "$run"
  pathvg eval --checkpoint "$run/checkpoint_last.safetensors" --device "$device" --test_split testA
  mapfile -t losses < <(numbers_of loss <"$run/metrics.jsonl")
  holds "${losses[-1]} < 0.95 * ${losses[0]}" || fail "The loss went from ${losses[0]} to ${losses[-1]}"
  echo "The loss fell from ${losses[0]} to ${losses[-1]}"
}

predict() {
  local model where gap
  for where in "$device" cpu; do
    for model in transcp pknet dense; do
      pathvg predict --checkpoint "$work/$model/checkpoint_last.safetensors" --queries "$work/small/testA.jsonl" --json \
        --device "$where" --precision fp32 | numbers_of pred_box
    done >"$work/boxes.$((++turn))"
  done
  gap=$(largest_difference "$work/boxes.1" "$work/boxes.2")
  holds "$gap < 0.5" || fail "The boxes differ by $gap pixels"
  echo "The boxes of all three models differ by at most $gap pixels"
}

search() {
  local where gap
  for where in "$device" cpu; do
    pathvg search --checkpoint "$work/dense/checkpoint_last.safetensors" --slide "$work/slide.tif" --text Gland \
      --tile_size 256 --min_score 0 --top_k 5 --features "$work/features.$((++turn))" --device "$where" \
      --precision fp32 --output_dir "$work/found.$turn"
    numbers_of box <"$work/found.$turn/regions.json" >"$work/regions.$turn"
  done
  gap=$(largest_difference "$work/regions.1" "$work/regions.2")
  holds "$gap <= 1" || fail "The five best regions differ by $gap pixels"
  echo "The five best regions differ by at most $gap pixels"
}

stop_and_resume() {
  local train=(pathvg train "${tiny[@]}" --model pknet --device "$device" --precision fp64 --val_split none --max_steps 150)
  local status=0
  "${train[@]}" --output_dir "$work/whole"
  "${train[@]}" --output_dir "$work/stopped" &
  until grep -qs 'step 9/' "$work/stopped/train.log"; do kill -0 $! && sleep 0.02 || exit 1; done
  kill -TERM $!
  wait $! || status=$?
  ((status == 143)) || fail "TERM gave the status $status, where a clean stop gives 143"
  "${train[@]}" --output_dir "$work/stopped"
  grep -q resuming "$work/stopped/train.log" || fail 'The run began again'
  expect_same_losses whole stopped
}

two_ranks() {
  local train=(pathvg train "${tiny[@]}" --device "$device" --precision fp64 --dropout 0 --val_split none --max_steps 21)
  "${train[@]}" --batch_size 4 --output_dir "$work/one"
  train+=(--batch_size 2 --output_dir "$work/two")
  if [[ $device == cpu ]] || (($(nvidia-smi --list-gpus | wc -l) > 1)); then
    "${train[@]}" --nproc_per_node 2
  else
    # NCCL allows one rank on a card, unless the ranks seem to be on different machines.
    train+=(--nnodes 2 --master_addr 127.0.0.1 --master_port $((20000 + $$ % 9000)) --dist_timeout 60)
    NCCL_HOSTID=second NCCL_SOCKET_IFNAME=lo "${train[@]}" --node_rank 1 &
    NCCL_HOSTID=first NCCL_SOCKET_IFNAME=lo "${train[@]}"
    wait $!
  fi
  printf '%s. ' "$(grep -o '2 ranks over .*' "$work/two/train.log")"
  expect_same_losses one two
}

batch_too_large() {
  # Each image needs some 20 GB on the GPU. On a CPU, a limit on the process stands in for the card's size.
  local command=(pathvg train "${tiny[@]}" --model dense --backbone resnet50 --backbone_width 64 --device "$device"
    --val_split none --output_dir "$work/too_large") status=0
  if [[ $device == cuda ]]; then
    command+=(--imsize 4096 --batch_size 32)
  else
    command=(prlimit --data=2000000000 "${command[@]}" --imsize 2048 --batch_size 4)
  fi
  "${command[@]}" 2>&1 | tee "$work/too_large.txt" || status=$?
  if ((status != 2)) || ! grep -q 'does not fit' "$work/too_large.txt"; then
    fail "It ended with status $status, and no advice"
  fi
  echo 'Refused before the first step, with advice'
}

# record_rates NAME: keeps the two rates of a benchmark's JSON on standard input.
record_rates() {
  local rates
  rates=$(numbers_of rows_per_second | xargs)
  echo "$rates" >"$work/rates.$1"
  awk '{ printf "Rows a second: evaluation %.4g, training %.4g\n", $1, $2 }' <<<"$rates"
}

# time_pathvg PRECISION LOADING
time_pathvg() {
  pathvg bench --config configs/TransCP_R50_pathology2.json --random_weights --data_root "$work/large" --json \
    --tasks eval,train --device "$device" --precision "$1" --loading "$2" "${timing[@]}" | record_rates "$1.$2"
}

baseline() {
  if ! "$PYTHON" -c 'import importlib.util as u; exit(not all(map(u.find_spec, ["torchvision", "transformers"])))'; then
    skip "$PYTHON lacks torchvision or transformers; PYTHON names another interpreter"
  fi
  PYTHONPATH=benchmarks "$PYTHON" -m baseline eval train --device "$device" "${timing[@]}" "$@"
}

# torch.compile takes minutes, and keeps its results on disk. So this runs beside the build, and is not timed.
compile_baseline() {
  [[ $device == cuda ]] || skip 'On a CPU the tuned baseline is not compiled'
  baseline --tuned --batches 1 --repeats 1
  echo 'Compiled'
}

# time_baseline released|tuned LOADING
time_baseline() {
  local options=(--num_workers $(($(nproc) > 33 ? 32 : $(nproc) - 1)))
  if [[ $1 == tuned ]]; then options+=(--tuned); fi
  if [[ $2 == true ]]; then options+=(--data_root "$work/large"); fi
  baseline "${options[@]}" | tee "$work/baseline.json"
  record_rates "$1.$2" <"$work/baseline.json"
}

speed_ratios() {
  local files=("$work"/rates.{auto.true,released.true,auto.false,tuned.false}) file
  for file in "${files[@]}"; do [[ -s $file ]] || skip 'Some of the timings are missing'; done
  cat "${files[@]}" | xargs | awk '{
    printf "Over as released, with loading: evaluation %.2f, training %.2f. ", $1 / $3, $2 / $4
    printf "Over tuned, without: evaluation %.2f, training %.2f\n", $5 / $7, $6 / $8 }'
}

turn=0
"$@"

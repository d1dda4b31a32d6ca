#!/usr/bin/env bash
# Trains the model that comes with the program, from random weights, into WORK/nuclei.safetensors.
#
#   scripts/train_nuclei.sh CONSEP BRCA_M2C WORK [flags for pathvg train]
#
# CONSEP is a folder of masks with train/ and val/, and BRCA_M2C has points.csv and images/. docs/nuclei.md says more.
set -euo pipefail
consep=$1
brca=$2
work=$3
shift 3

if [[ ! -f $work/both/val.jsonl ]]; then
  mkdir -p "$work/both"
  cat >"$work/consep.json" <<<'{"1": "Other nucleus", "2": "Inflammatory cell", "3": "Epithelial cell", "4": "Stromal cell"}'
  cat >"$work/brca.json" <<<'{"Lymphocyte": "Inflammatory cell", "Tumor cell": "Epithelial cell"}'
  pathvg import --masks "$consep" --mpp 0.25 --phrases "$work/consep.json" --output_dir "$work/consep"
  pathvg import --csv "$brca/points.csv" --image_base "$brca/images" --mpp 0.5 --phrases "$work/brca.json" \
    --output_dir "$work/brca"
  # The outlines teach shapes and classes, and the points only classes. The test splits stay out.
  for split in train val; do
    cat "$work"/{consep,brca}/$split.jsonl >"$work/both/$split.jsonl"
  done
fi
pathvg train --config nuclei.json --data_root "$work/both" --output_dir "$work/run" "$@"
pathvg export --checkpoint "$work/run" --output "$work/nuclei.safetensors"

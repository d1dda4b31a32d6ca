"""The types of each command's keywords. `./run python scripts/python_settings.py` prints this file."""

from collections.abc import Iterable
from os import PathLike
from typing import TypedDict

Path = str | PathLike[str]
Texts = Path | Iterable[Path]
Numbers = float | str | Iterable[float]


class Train(TypedDict, total=False):
    config: Path
    output_dir: Path
    resume: Path
    init_from: Path
    vocab: Path
    data_root: Path
    split_root: Path
    dataset: Texts
    image_base: Path
    train_split: Texts
    test_split: Texts
    exhaustive: bool
    patients_from_names: bool
    folds: int
    fold: int
    epochs: int
    max_steps: int
    max_minutes: float
    batch_size: int
    accumulate: int
    seed: int
    lr: float
    weight_decay: float
    clip_max_norm: float
    schedule: Texts
    lr_drop: int
    warmup_steps: int
    freeze_epochs: int
    val_every: int
    log_every: int
    checkpoint_step: int
    save_minutes: float
    lr_backbone: float
    lr_vis_enc: float
    lr_bert: float
    lr_head_factor: float
    trained_blocks: int
    aug_features: float
    feature_cache_gb: float
    freeze_phrase: bool
    freeze_prototypes: bool
    bbox_loss_coef: float
    giou_loss_coef: float
    attention_loss_coef: float
    working_mpp: float
    aug_restain: float
    all_text: Texts
    val_split: Texts
    holdout_seed: int
    batch_size_test: int
    model: Texts
    backbone: Texts
    backbone_width: int
    pyramid_scale: int
    hidden_dim: int
    nheads: int
    dim_feedforward: int
    enc_layers: int
    fusion_layers: int
    dropout: float
    gru_dim: int
    prototypes: int
    prototype_dim: int
    head_dim: int
    presence_weight: float
    load_weights_path: Texts
    text_encoder: Texts
    text_layers: int
    imsize: int
    max_query_len: int
    knowledge_segments: int
    aug_expression: bool
    aug_scale: bool
    aug_crop: bool
    aug_color: bool
    aug_flip: bool
    aug_translate: bool
    aug_turn: bool
    aug_window: float
    aug_surround: bool
    aug_stain: float
    aug_jitter: float
    texts_per_image: int
    device: Texts
    precision: Texts
    threads: int
    num_workers: int
    nproc_per_node: int
    nnodes: int


class Evaluate(TypedDict, total=False):
    predictions: Path
    config: Path
    output_dir: Path
    compare: Path
    by: Texts
    batch_size: int
    text_alone: bool
    vocab: Path
    imsize: int
    max_query_len: int
    knowledge_segments: int
    data_root: Path
    split_root: Path
    dataset: Texts
    image_base: Path
    train_split: Texts
    test_split: Texts
    exhaustive: bool
    patients_from_names: bool
    folds: int
    fold: int
    device: Texts
    precision: Texts
    threads: int
    num_workers: int
    nproc_per_node: int
    nnodes: int


class Compare(TypedDict, total=False):
    run: Texts
    metrics: Texts


class Predict(TypedDict, total=False):
    checkpoint: Path
    image: Texts
    text: Texts
    queries: Path
    output_dir: Path
    data_root: Path
    config: Path
    top_k: int
    all: bool
    mpp: float
    vocab: Path
    imsize: int
    max_query_len: int
    knowledge_segments: int
    device: Texts
    precision: Texts
    threads: int
    num_workers: int


class Search(TypedDict, total=False):
    checkpoint: Texts
    encoder: Texts
    slide: Texts
    text: Texts
    output_dir: Path
    data_root: Path
    config: Path
    features: Path
    features_gb: float
    batch_size: int
    imsize: int
    mpp: float
    field_of_view: Numbers
    magnification: Numbers
    tile_size: Numbers
    overlap: float
    coarse_to_fine: bool
    region: Path
    saturation: int
    min_tissue: float
    min_score: float
    top_k: int
    hot_spot_mm2: float
    device: Texts
    precision: Texts
    threads: int
    num_workers: int
    nproc_per_node: int
    nnodes: int


class Embed(TypedDict, total=False):
    encoder: Texts
    slide: Texts
    output_dir: Path
    pooling: Texts
    imsize: int
    batch_size: int
    tile_size: int
    magnification: float
    mpp: float
    overlap: float
    tile_tissue: float
    region: Path
    saturation: int
    min_tissue: float
    device: Texts
    precision: Texts
    threads: int
    num_workers: int
    nproc_per_node: int
    nnodes: int


class ReportTrain(TypedDict, total=False):
    output_dir: Path
    max_tiles: int
    reports: Path
    val_reports: Path
    features: Texts
    label_column: Texts
    val_share: float
    holdout_seed: int
    hidden_dim: int
    dropout: float
    epochs: int
    max_steps: int
    max_minutes: float
    batch_size: int
    accumulate: int
    seed: int
    lr: float
    weight_decay: float
    clip_max_norm: float
    schedule: Texts
    lr_drop: int
    warmup_steps: int
    freeze_epochs: int
    val_every: int
    log_every: int
    checkpoint_step: int
    save_minutes: float
    device: Texts
    precision: Texts
    threads: int
    num_workers: int
    nproc_per_node: int
    nnodes: int


class ReportWrite(TypedDict, total=False):
    checkpoint: Path
    features: Texts
    slide: Texts
    output_dir: Path
    cases: Path
    min_confidence: float
    encoder: Texts
    mpp: float
    region: Path
    saturation: int
    min_tissue: float
    device: Texts
    precision: Texts
    threads: int
    num_workers: int


class Ask(TypedDict, total=False):
    slide: Texts
    question: Texts
    choice: Texts
    questions: Path
    output_dir: Path
    endpoint: Texts
    llm: Texts
    vlm_endpoint: Texts
    vlm: Texts
    parallel: int
    max_tokens: int
    timeout: int
    retries: int
    max_crops: int
    crops_per_look: int
    max_turns: int
    crop_size: int
    picture_size: int
    checkpoint: Path
    encoder: Texts
    regions: Path
    features: Path
    features_gb: float
    imsize: int
    batch_size: int
    mpp: float
    field_of_view: Numbers
    magnification: Numbers
    tile_size: Numbers
    overlap: float
    coarse_to_fine: bool
    region: Path
    saturation: int
    min_tissue: float
    device: Texts
    precision: Texts
    threads: int
    num_workers: int


class Viewing(TypedDict, total=False):
    log: Texts
    slide: Texts
    slide_size: Texts
    objective: float
    mpp: float
    screen_width: int
    output_dir: Path
    hold_seconds: float
    pan_seconds: float
    zoom_tolerance: float
    peek_downsample: float
    peek_size: int
    overview_share: float
    max_view_seconds: float
    merge_iou: float
    prune_share: float
    objectives: Numbers
    endpoint: Texts
    llm: Texts
    max_drafts: int
    parallel: int
    max_tokens: int
    timeout: int
    retries: int


class Review(TypedDict, total=False):
    slide: Texts
    one_at_a_time: bool
    port: int


class Teach(TypedDict, total=False):
    checkpoint: Path
    examples: Path
    image_base: Path
    slide: Path
    mpp: float
    output_dir: Path
    device: Texts
    precision: Texts
    threads: int
    num_workers: int


class Score(TypedDict, total=False):
    regions: Path
    truth: Path
    phrases: Path
    box_size: float
    iou: float
    output_dir: Path
    reports: Path
    predictions: Path
    label_column: Texts
    keywords: Path
    embeddings: Path
    endpoint: Texts
    llm: Texts
    questions: Path
    diagnoses: Path
    truth_column: Texts


class Info(TypedDict, total=False):
    vocab: Path


class Export(TypedDict, total=False):
    checkpoint: Path
    output: Path
    vocab: Path
    review: Path
    slide: Texts


class Bench(TypedDict, total=False):
    config: Path
    checkpoint: Path
    vocab: Path
    data_root: Path
    tasks: Texts
    batch_size: int
    repeats: int
    batches: int
    loading: bool
    random_weights: bool
    device: Texts
    precision: Texts
    threads: int
    num_workers: int


class Check(TypedDict, total=False):
    config: Path
    text_encoder: Texts
    num_workers: int
    data_root: Path
    split_root: Path
    dataset: Texts
    image_base: Path
    train_split: Texts
    test_split: Texts
    exhaustive: bool
    patients_from_names: bool
    folds: int
    fold: int
    imsize: int
    max_query_len: int
    knowledge_segments: int


class Import(TypedDict, total=False):
    coco: Path
    csv: Path
    voc: Path
    yolo: Path
    masks: Path
    parquet: Path
    slide: Texts
    normal: Texts
    review: Path
    viewing: Path
    output_dir: Path
    add: bool
    image_base: Path
    text: Texts
    tissue: Texts
    text_key: Texts
    phrases: Path
    box_size: float
    box_format: Texts
    crowds: bool
    skip_invalid: bool
    own_splits: bool
    group_key: Texts
    group_pattern: Texts
    val_share: float
    test_share: float
    seed: int
    annotations: Path
    found: Path
    reviewed: bool
    normal_tiles: int
    mpp: float
    magnification: float
    tile_size: int


class Knowledge(TypedDict, total=False):
    input_jsonl: Path
    output_jsonl: Path
    glossary: Path
    learn_from: Path
    endpoint: Texts
    llm: Texts
    cache: Path
    timeout: int
    retries: int


class FetchRefpath(TypedDict, total=False):
    output_dir: Path


class FetchWeights(TypedDict, total=False):
    config: Path
    backbone: Texts
    load_weights_path: Texts
    text_encoder: Texts
    text_layers: int


class Synth(TypedDict, total=False):
    output_dir: Path
    train_images: int
    test_images: int
    image_size: int
    seed: int
    stain: Texts
    outlines: bool
    coined_terms: bool
    slide: Path
    slide_width: int
    slide_height: int
    tissue_share: float
    density: float
    omit: Texts


class Jsonl2Pth(TypedDict, total=False):
    input_jsonl: Path
    output_pth: Path
    image_base: Path
    knowledge_from: Path
    skip_invalid: bool

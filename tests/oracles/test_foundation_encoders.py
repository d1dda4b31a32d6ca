"""Vision transformers and CLIP's text tower, against timm and transformers."""

import json

import pytest
import timm
import torch
import transformers
from encoder_files import SWIGLU, randomized, save_clip, save_timm
from helpers import HARD_TEXTS, read_rows, run
from safetensors.torch import load_file, save_file

SCALED = {"init_values": 1e-5}
TIMM_SHAPES = {
    "UNI": ("vit_large_patch16_224", SCALED),
    "UNI2-h": (
        "vit_giant_patch14_224",
        {"embed_dim": 1536, "num_heads": 24, "mlp_ratio": 5.33334, "reg_tokens": 8, "no_embed_class": True}
        | SCALED
        | SWIGLU,
    ),
    "Virchow": ("vit_huge_patch14_224", {"mlp_ratio": 5.3375} | SCALED | SWIGLU),
    "Virchow2": ("vit_huge_patch14_224", {"mlp_ratio": 5.3375, "reg_tokens": 4} | SCALED | SWIGLU),
    "H-optimus": ("vit_giant_patch14_reg4_dinov2", {"img_size": 224}),
    "H0-mini": ("vit_base_patch14_reg4_dinov2", {"img_size": 224, "mlp_ratio": 5.33334} | SWIGLU),
    "Prov-GigaPath": ("vit_giant_patch14_dinov2", {"img_size": 224, "patch_size": 16}),
    "Kaiko and Lunit S8": ("vit_small_patch8_224", {}),
    "Kaiko and Lunit S16": ("vit_small_patch16_224", {}),
    "Kaiko B8": ("vit_base_patch8_224", {}),
    "Kaiko B16": ("vit_base_patch16_224", {}),
    "Kaiko L": ("vit_large_patch14_reg4_dinov2", {}),
    "timm CLIP": ("vit_base_patch32_clip_quickgelu_224", {}),
}
HIBOU = {"patch_size": 14, "image_size": 224, "use_swiglu_ffn": True, "num_register_tokens": 4}
LARGE = {"hidden_size": 1024, "num_attention_heads": 16}
TRANSFORMERS_SHAPES = {
    "Phikon": ("vit", {}),
    "Phikon-v2": ("dinov2", {"patch_size": 16, "image_size": 224} | LARGE),
    "Hibou-B": ("dinov2_with_registers", HIBOU),
    "Hibou-L": ("dinov2_with_registers", HIBOU | LARGE),
    "Midnight": (
        "dinov2",
        {"hidden_size": 1536, "num_attention_heads": 24, "patch_size": 14, "image_size": 518, "use_swiglu_ffn": True},
    ),
}


def assert_close(ours, theirs, name):
    """No value may be off by more than 1e-4 of the largest, and the whole by more than 1e-4 of its length."""
    assert ours.shape == theirs.shape, name
    errors = [((ours - theirs).norm(order) / theirs.norm(order)).item() for order in (2, torch.inf)]
    print(name, errors)
    assert max(errors) < 1e-4, name


@torch.no_grad()
def assert_same_tokens(source, their_tokens, patch, tmp_path, *, own_size=224, project=lambda token: token):
    torch.manual_seed(1)
    sizes = {"own": (own_size, own_size), "usual": (224, 224), "other": (patch * 9, patch * 20)}
    images = {name: torch.randn(2, 3, *size) for name, size in sizes.items()}
    save_file(images, tmp_path / "in")
    run("oracle_probe", "vit", source, tmp_path / "in", tmp_path / "out")
    ours = load_file(tmp_path / "out")
    for name, (height, width) in sizes.items():
        tokens = their_tokens(images[name])
        patches = tokens[:, -(height // patch) * (width // patch) :]
        assert_close(ours[f"{name}.tokens"], tokens, name)
        assert_close(ours[f"{name}.class"], project(tokens[:, 0]), name)
        assert_close(ours[f"{name}.class+mean"], torch.cat([tokens[:, 0], patches.mean(1)], 1), name)


def assert_like_transformers(source, model, tmp_path):
    resample = {"interpolate_pos_encoding": True} if model.config.model_type == "vit" else {}
    assert_same_tokens(
        source,
        lambda images: model(images, **resample).last_hidden_state,
        model.config.patch_size,
        tmp_path,
        own_size=model.config.image_size,
    )


def assert_like_timm(source, model, tmp_path):
    patch, size = model.patch_embed.patch_size[0], model.patch_embed.img_size[0]
    assert_same_tokens(source, model.forward_features, patch, tmp_path, own_size=size)


@pytest.mark.parametrize(
    "name", ["facebook/dinov2-small", "google/vit-base-patch16-224", "facebook/dinov2-with-registers-small"]
)
def test_real_weights_of_transformers(name, tmp_path):
    assert_like_transformers(name, transformers.AutoModel.from_pretrained(name).eval(), tmp_path)


def test_real_weights_of_timm(tmp_path):
    name = "timm/vit_small_patch14_reg4_dinov2.lvd142m"
    assert_like_timm(name, timm.create_model(f"hf-hub:{name}", pretrained=True, dynamic_img_size=True).eval(), tmp_path)


@pytest.mark.parametrize("shape", TIMM_SHAPES)
def test_shapes_of_timm(shape, tmp_path):
    architecture, arguments = TIMM_SHAPES[shape]
    assert_like_timm(tmp_path / "model", save_timm(tmp_path / "model", architecture, **arguments), tmp_path)


@pytest.mark.parametrize("shape", TRANSFORMERS_SHAPES)
def test_shapes_of_transformers_in_shards(shape, tmp_path):
    kind, sizes = TRANSFORMERS_SHAPES[shape]
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, num_hidden_layers=2, **sizes))
    randomized(model).save_pretrained(tmp_path / "model", max_shard_size="30MB")
    assert (tmp_path / "model/model.safetensors.index.json").exists()
    assert_like_transformers(tmp_path / "model", model, tmp_path)


def clip_ids(folder, texts, tmp_path, *output):
    (tmp_path / "texts.json").write_text(json.dumps(texts))
    printed = run("oracle_probe", "clip", folder, tmp_path / "texts.json", *output).stdout
    return [json.loads(line) for line in printed.splitlines()]


@torch.no_grad()
@pytest.mark.parametrize("activation", ["quick_gelu", "gelu"])
def test_both_towers_of_clip(activation, tmp_path):
    folder = tmp_path / "model"
    model = save_clip(folder, activation)
    vision = model.vision_model
    assert_same_tokens(
        folder,
        lambda images: vision.post_layernorm(vision(images, interpolate_pos_encoding=True).last_hidden_state),
        32,
        tmp_path,
        project=model.visual_projection,
    )
    texts = ["Tumor cells in the alveolar space, lower right.", "A gland.", "stroma and " * 60]
    ids = clip_ids(folder, texts, tmp_path, tmp_path / "texts")
    assert ids[1][:2] == [49406, 320]  # The start marker and "a" in OpenAI's vocabulary.
    padded = transformers.CLIPTokenizer.from_pretrained(folder)(
        texts, padding=True, truncation=True, max_length=77, return_tensors="pt"
    )
    theirs = model.text_projection(model.text_model(**padded).pooler_output)
    assert_close(load_file(tmp_path / "texts")["texts"], theirs, "texts")


def assert_same_clip_ids(texts, tmp_path):
    folder = tmp_path / "model"
    save_clip(folder)
    tokenizer = transformers.CLIPTokenizer.from_pretrained(folder)
    theirs = tokenizer(texts)["input_ids"]
    for layout in ["vocab.json", "tokenizer.json"]:
        ours = clip_ids(folder, texts, tmp_path)
        assert [text for text, a, b in zip(texts, ours, theirs, strict=True) if a != b] == [], layout
        tokenizer.save_pretrained(folder)
        (folder / "vocab.json").unlink(missing_ok=True)


def test_clip_tokenizer_on_hard_unicode(tmp_path):
    assert_same_clip_ids([*HARD_TEXTS, "It's Paget's; they'RE ''d .'s o'clock 'tis 2024x"], tmp_path)


def test_clip_tokenizer_on_refpath(outside, tmp_path):
    rows = [row for split in ["testA", "testB"] for row in read_rows(outside / f"data/refpath/{split}.jsonl")]
    texts = [text for row in rows for text in row["expression"]]
    assert len(texts) > 3000
    assert_same_clip_ids(texts, tmp_path)

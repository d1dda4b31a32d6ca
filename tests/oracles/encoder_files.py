"""Folders with encoders of random weights, saved by timm and transformers themselves."""

import gzip
import json
from importlib.util import find_spec
from pathlib import Path

import timm
import torch
from timm.layers import SwiGLUPacked
from timm.models._hub import save_for_hf
from transformers import CLIPConfig, CLIPImageProcessorPil, CLIPModel

SWIGLU = {"mlp_layer": SwiGLUPacked, "act_layer": torch.nn.SiLU}


def randomized(model):
    """Fresh norms, biases and layer scales are constants, which would hide a mix-up between them."""
    torch.manual_seed(0)
    with torch.no_grad():
        for name, tensor in model.named_parameters():
            is_gain = tensor.dim() == 1 and name.endswith(("weight", "gamma", "lambda1"))
            is_matrix = tensor.dim() > 1 and name.endswith("weight") and "embedding.weight" not in name
            tensor.normal_(float(is_gain), tensor[0].numel() ** -0.5 if is_matrix else 0.3)
    return model.eval()


def save_timm(folder, architecture, **arguments):
    """The config names only the architecture, whose sizes the arguments may contradict, as UNI2-h's do."""
    model = timm.create_model(architecture, depth=2, num_classes=0, dynamic_img_size=True, **arguments)
    save_for_hf(randomized(model), folder, safe_serialization=False)
    return model


def write_clip_vocabulary(folder):
    """OpenAI's vocabulary, from the copy in the open_clip package, as vocab.json and merges.txt."""
    packed = Path(find_spec("open_clip").origin).with_name("bpe_simple_vocab_16e6.txt.gz")
    merges = gzip.decompress(packed.read_bytes()).decode().split("\n")[1 : 49408 - 2 - 512 + 1]
    visible = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    letters = [chr(byte) for byte in visible] + [chr(256 + index) for index in range(256 - len(visible))]
    pieces = [*letters, *(letter + "</w>" for letter in letters), *(merge.replace(" ", "") for merge in merges)]
    pieces += ["<|startoftext|>", "<|endoftext|>"]
    (folder / "vocab.json").write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *merges, ""]))


def save_clip(folder, activation="quick_gelu"):
    """PLIP's shape, which is CLIP's ViT-B/32, with two blocks in each tower."""
    tower = {"num_hidden_layers": 2, "hidden_act": activation}
    model = randomized(CLIPModel(CLIPConfig(text_config=tower, vision_config=tower)))
    model.save_pretrained(folder)
    CLIPImageProcessorPil().save_pretrained(folder)
    write_clip_vocabulary(folder)
    return model

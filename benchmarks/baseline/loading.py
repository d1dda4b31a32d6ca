"""Rows to tensors with PIL, in the published order of augmentation."""

import random
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from tokenizers import BertWordPieceTokenizer
from torch import Tensor
from torchvision import transforms
from torchvision.transforms import functional

CANVAS = 640
JITTER = transforms.ColorJitter(0.4, 0.4, 0.4)


def scaled(image: Image.Image, box: Tensor, ratio: float) -> tuple[Image.Image, Tensor]:
    size = (round(image.width * ratio), round(image.height * ratio))
    return image.resize(size, Image.Resampling.BILINEAR), box * ratio


def cropped(image: Image.Image, box: Tensor) -> tuple[Image.Image, Tensor]:
    image, box = scaled(image, box, random.choice([400, 500, 600]) / min(image.size))
    for _ in range(20):
        width, height = (random.randint(384, min(side, 600)) for side in image.size)
        left, top = random.randint(0, image.width - width), random.randint(0, image.height - height)
        kept = (box - torch.tensor([left, top])).clamp(min=0).minimum(torch.tensor([width, height]))
        if (kept[1] - kept[0]).prod() >= (box[1] - box[0]).prod() / 2:
            return image.crop((left, top, left + width, top + height)), kept
    return image, box


def augmented(image: Image.Image, box: Tensor) -> tuple[Image.Image, Tensor]:
    """For texts that name no position, so that any row may be cropped and no word changes."""
    if random.random() < 0.5:
        image, box = cropped(image, box)
    image, box = scaled(image, box, random.randrange(448, CANVAS + 1, 32) / max(image.size))
    if random.random() < 0.8:
        image = JITTER(image)
    if random.random() < 0.5:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        box = torch.stack([image.width - box[:, 0].flip(0), box[:, 1]], 1)
    return image, box


class Rows(torch.utils.data.Dataset):
    """A set's rows, over and over, as a canvas, token ids and a target."""

    def __init__(self, root: Path, rows: list[dict[str, Any]], augment: bool) -> None:
        self.root, self.rows, self.augment = root, rows, augment
        self.tokenizer = BertWordPieceTokenizer(str(root / "vocab.txt"))
        self.tokenizer.enable_truncation(40)
        self.tokenizer.enable_padding(length=40)

    def __len__(self) -> int:
        return 1_000_000

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor, Tensor]:
        row = self.rows[index % len(self.rows)]
        image, box = Image.open(self.root / row["image"]).convert("RGB"), torch.tensor(row["bbox"]).view(2, 2).float()
        image, box = augmented(image, box) if self.augment else scaled(image, box, CANVAS / max(image.size))
        left, top = (random.randint(0, CANVAS - side) if self.augment else (CANVAS - side) // 2 for side in image.size)
        canvas = torch.zeros(3, CANVAS, CANVAS)
        canvas[:, top : top + image.height, left : left + image.width] = functional.normalize(
            functional.to_tensor(image), (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
        )
        texts = [row["expression"][0], *row["knowledge"], "", "", ""][:4]
        ids = torch.tensor([self.tokenizer.encode(text).ids for text in texts]).flatten()
        return canvas, ids, torch.cat([box.mean(0) + torch.tensor([left, top]), box[1] - box[0]]) / CANVAS

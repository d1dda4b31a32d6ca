"""A slide's tiles as tensors, read with OpenSlide and PIL as Python's feature extractors read them."""

from pathlib import Path

import openslide
import torch
from PIL import Image
from torchvision import transforms
from transformers import AutoImageProcessor


class Tiles(torch.utils.data.Dataset):
    def __init__(self, slide: Path, corners: list[list[int]], side: int, encoder: str) -> None:
        self.path, self.corners, self.side = slide, corners, side
        self.slide: openslide.OpenSlide | None = None
        colours = AutoImageProcessor.from_pretrained(encoder)
        self.to_input = transforms.Compose(
            [transforms.ToTensor(), transforms.Normalize(colours.image_mean, colours.image_std)]
        )

    def __len__(self) -> int:
        return len(self.corners)

    def __getitem__(self, index: int) -> torch.Tensor:
        # Each worker opens the slide for itself.
        self.slide = self.slide or openslide.OpenSlide(self.path)
        pixels = self.slide.read_region(self.corners[index], 0, (self.side, self.side))
        # What lies past the slide's edge is transparent, and pathvg makes it white.
        return self.to_input(Image.alpha_composite(Image.new("RGBA", pixels.size, "white"), pixels).convert("RGB"))

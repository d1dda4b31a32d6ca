"""TransCP in PyTorch, written from its description, for timing pathvg against."""

# Python's PyTorch and transformers, which tests/oracles compares pathvg against.
name: pathvg-oracles
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.10=cpu_mkl*
  - torchvision
  - transformers
  - timm
  - pillow
  - tifffile
  - imagecodecs
  - pyarrow
  - datasets
  - pytest
  - pycocotools
  - geopandas
  - scikit-image
  - scikit-learn
  - torchmetrics
  - h5py
  - tensorboard
  - setuptools<81  # TensorBoard 2.20 imports pkg_resources, which later versions lack.
  - openslide-python
  - open-clip-torch  # For the vocabulary of CLIP that it holds.
  - pycocoevalcap
  # What `transformers serve` needs to run SmolVLM.
  - accelerate
  - fastapi
  - num2words
  - openai
  - requests
  - rich
  - uvicorn

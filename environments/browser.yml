# Playwright, which drives Chromium in ./run browser. Chromium itself comes from the system, or from Playwright.
name: pathvg-browser
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - playwright-python
  - pytest

# The compiler and the sanitizers of ./run fuzz.
name: pathvg-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang=22
  - clangxx=22
  - compiler-rt=22
  - llvm-openmp
  - llvm-tools=22

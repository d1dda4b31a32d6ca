# Stands in for MKL, which is far larger, in the archive of scripts/offline.sh. OpenCV links to it; pathvg hardly calls it.
name: pathvg-blas
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libblas=*=*netlib
  - libcblas=*=*netlib
  - liblapack=*=*netlib

# Everything that building and testing needs. `./run` makes it under .env/; environments/ holds the GPU variants.
name: pathvg
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ccache=4.14
  - cli11=2.7
  - cmake=4.4
  - cpp-httplib=0.43
  - cxx-compiler=2.0
  - fmt=12.1
  - geos=3.14
  - gtest=1.18
  - highfive=3.3
  - indicators=2.3
  - libarchive=3.8
  - libcurl=8.23
  - libjpeg-turbo=3
  - libopencv=4.13=headless*
  - libparquet=24
  - libtiff=4.7
  - libtorch=2.10=cpu_mkl*
  - libutf8proc=2.11
  - mold=2.40
  - ninja=1.13
  - nlohmann_json=3.12
  - openslide=4.0
  - openssl=3.6
  - pugixml=1.15
  - spdlog=1.17
  - yaml-cpp=0.8
  # The Python package, and what its tests and the example notebook use. The programs need none of these.
  - ipykernel
  - nanobind=2.12
  - nbclient
  - numpy
  - pandas
  - pillow
  - pytest
  - python=3.13
  - pytorch=2.10

# The conda package: the programs, the C++ library and the Python package. variants.yaml chooses the Python and the CUDA
# version, and docs/building.md has the commands.
context:
  hardware: ${{ "cpu" if cuda == "none" else "cuda" ~ (cuda | replace(".", "")) }}
  libtorch_build: ${{ "cpu_mkl*" if cuda == "none" else hardware ~ "*" }}

package:
  name: pathvg
  version: 0.1.0

source:
  path: ..

build:
  number: 0
  string: ${{ hardware }}_py${{ python | version_to_buildstring }}_h${{ hash }}_0
  script:
    - >
      cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX -DPATHVG_BUILD_TESTS=OFF
      -DPATHVG_BUILD_PYTHON=ON -DPython_EXECUTABLE=$PYTHON
    - cmake --build build --parallel $CPU_COUNT
    - cmake --install build --strip

requirements:
  build:
    - gcc_linux-64 15.*
    - gxx_linux-64 15.*
    - sysroot_linux-64 2.28.*
    - cmake >=3.25
    - ninja
    - if: cuda != "none"
      then:
        - cuda-nvcc_linux-64 ${{ cuda }}.*
  host:
    - cli11 2.7.*
    - cpp-httplib 0.43.*
    - fmt 12.1.*
    - geos 3.14.*
    - hdf5 2.*
    - highfive 3.3.*
    - indicators 2.3.*
    - libarchive 3.8.*
    - libcurl 8.*
    - libjpeg-turbo 3.*
    - libopencv 4.13.* headless*
    - libparquet 24.*
    - libtiff 4.7.*
    - libtorch 2.10.* ${{ libtorch_build }}
    - libutf8proc 2.11.*
    - nanobind 2.12.*
    - nlohmann_json 3.12.*
    - openslide 4.0.*
    - openssl 3.*
    - pugixml 1.15.*
    - python
    - spdlog 1.17.*
    - yaml-cpp 0.8.*
    - if: cuda != "none"
      then:
        - cuda-libraries-dev
        - cuda-nvtx-dev
        - cuda-version ${{ cuda }}.*
        - nccl
  run:
    - libopencv * headless*
    - libtorch * ${{ libtorch_build }}
    - numpy >=1.26
    - python

tests:
  - script:
      - pathvg synth --output_dir data --train_images 8 --test_images 2
      - jsonl2pth --input_jsonl data/train.jsonl --output_pth train.pth
      - pathvg train --config demo.json --data_root data --train_split train.pth --output_dir run --max_steps 2
      - pathvg eval --checkpoint run
      - pathvg search --checkpoint nuclei --slide data/images/testA_00000.jpg --mpp 0.5 --output_dir found
      - >
        python -c "import numpy, pathvg;
        run = pathvg.train(config='demo.json', data_root='data', output_dir='from_python', max_steps=2);
        assert pathvg.Predictor(run).locate(numpy.zeros((9, 9), 'uint8'), 'Gland').boxes.shape == (1, 4)"

about:
  summary: Outlines, counts and finds what a sentence describes in pathology slides
  license: Apache-2.0
  license_file: LICENSE

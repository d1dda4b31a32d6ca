#!/usr/bin/env bash
# Builds pathvg on a host that has no network: only PyTorch's pip wheel, nvcc, a compiler, CMake and ninja.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/environment.sh
source scripts/environment.sh

archive=offline-pack/libraries.tar.xz
build_folder=${PATHVG_BUILD_DIR:-build-offline}

# copy_library NAME: copies it and all that it needs, but for what the C library and the compiler bring.
copy_library() {
  local source needed
  [[ ! -e $stage/lib/$1 && $1 != libgomp.* ]] || return 0
  for source in "$blas/lib/$1" "$prefix/lib/$1" ""; do [[ -e $source ]] && break; done
  [[ -n $source ]] || return 0
  source=$(realpath "$source")
  "$tools-strip" --strip-debug -o "$stage/lib/${source##*/}" "$source"
  [[ -e $stage/lib/$1 ]] || ln -s "${source##*/}" "$stage/lib/$1"
  for needed in $("$tools-readelf" -d "$source" | sed -n 's/.*\(NEEDED\|SONAME\).*\[\(.*\)\]/\2/p'); do
    copy_library "$needed"
  done
}

pack() {
  local name
  use_environment blas environments/reference-blas.yml
  blas=$prefix
  use_environment cpu environment.yml
  tools=$prefix/bin/x86_64-conda-linux-gnu
  stage=$(mktemp -d)
  trap 'rm -rf "$stage"' EXIT
  mkdir -p "$stage/lib/cmake/OpenCV" offline-pack
  for name in opencv_{core,imgproc,imgcodecs} jpeg tiff archive openslide curl crypto ssl z spdlog fmt utf8proc \
    pugixml yaml-cpp hdf5 geos{,_c} {gtest,gmock}{,_main} stdc++; do
    copy_library "lib$name.so"
  done
  (cd "$prefix" && cp -r --parents -t "$stage" \
    include/{CLI,curl,fmt,gmock,gtest,indicators,nlohmann,opencv4,openslide,openssl,spdlog,archive*.h,httplib.h,tiff*.h,utf8proc.h} \
    include/{jconfig.h,jerror.h,jmorecfg.h,jpeglib.h,geos,geos_c.h,pugi*.hpp,yaml-cpp,highfive,hdf5.h,H5*.h} \
    lib/cmake/{fmt,GEOS,GTest,HighFive,indicators,pugixml,spdlog,utf8proc,yaml-cpp} share/cmake/{CLI11,nlohmann_json})
  # OpenCV's own package file insists on all of its modules.
  cp "$prefix"/lib/cmake/opencv4/OpenCVConfig-version.cmake "$stage/lib/cmake/OpenCV"
  cp cmake/PackedOpenCVConfig.cmake "$stage/lib/cmake/OpenCV/OpenCVConfig.cmake"
  tar -C "$stage" -c . | xz -T0 >"$archive.partial"
  mv "$archive.partial" "$archive"
  du -h "$archive"
}

build() {
  local libraries=$PWD/.env/offline torch
  [[ -f $archive ]] || die "$archive is missing; make it with scripts/offline.sh pack on a machine with a network"
  torch=$("${PYTHON:-python3}" -c 'import torch; print(torch.utils.cmake_prefix_path)') ||
    die "set PYTHON to the interpreter that has PyTorch"
  mkdir -p "$libraries"
  tar -C "$libraries" -xf "$archive"
  cmake -S . -B "$build_folder" -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$libraries;$torch" \
    -DPATHVG_WITH_PARQUET=OFF \
    -DCMAKE_EXE_LINKER_FLAGS="-L$libraries/lib -Wl,-rpath,$libraries/lib"
  cmake --build "$build_folder" --parallel "$(job_count)" --target "$@"
}

case ${1:-} in
  pack) pack ;;
  build) build pathvg jsonl2pth "${@:2}" ;;
  test)
    build all
    ctest --test-dir "$build_folder" --output-on-failure "${@:2}"
    ;;
  *) die "usage: scripts/offline.sh pack (with a network), then build or test (on the host)" ;;
esac

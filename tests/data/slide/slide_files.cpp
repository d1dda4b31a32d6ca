#include "data/slide/slide_files.h"

#include <tiffio.h>

#include <fstream>
#include <memory>
#include <vector>

namespace pathvg {
namespace {

/// Lengths are in nanometres, 500 to a pixel.
constexpr const char* leica_description = R"(<?xml version="1.0"?>
<scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01"><collection sizeX="1024000" sizeY="1024000"><image>
<pixels sizeX="512" sizeY="512"><dimension sizeX="512" sizeY="512" r="0" ifd="0"/></pixels>
<view sizeX="256000" sizeY="256000" offsetX="150000" offsetY="350000"/>
<scanSettings><objectiveSettings><objective>20</objective></objectiveSettings>
<illuminationSettings><illuminationSource>brightfield</illuminationSource></illuminationSettings></scanSettings>
</image></collection></scn>)";

using Tiff = std::unique_ptr<TIFF, void (*)(TIFF*)>;

}  // namespace

void write_offset_slide(const std::string& path) {
  const Tiff tiff(TIFFOpen(path.c_str(), "w8"), TIFFClose);
  constexpr int side = 512;
  for (const int tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH})
    TIFFSetField(tiff.get(), tag, side);
  TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 8);
  TIFFSetField(tiff.get(), TIFFTAG_SAMPLESPERPIXEL, 3);
  TIFFSetField(tiff.get(), TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB);
  TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, leica_description);
  std::vector<uint8_t> pixels;
  for (int i = 0; i < side * side; ++i) pixels.insert(pixels.end(), {220, static_cast<uint8_t>(i % 97), 180});
  TIFFWriteEncodedTile(tiff.get(), 0, pixels.data(), std::ssize(pixels));
}

void damage_tile(const std::string& path, int x, int y) {
  const Tiff tiff(TIFFOpen(path.c_str(), "r"), TIFFClose);
  const uint64_t offset = TIFFGetStrileOffset(tiff.get(), TIFFComputeTile(tiff.get(), x, y, 0, 0));
  std::fstream(path).seekp(static_cast<std::streamoff>(offset)) << std::string(600, 'x');
}

}  // namespace pathvg

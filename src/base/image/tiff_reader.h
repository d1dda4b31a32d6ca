#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/image/image.h"
#include "base/image/tiff_file.h"

namespace pathvg::image {

/// One page of a TIFF file, read as RGB in the order in which its pixels are stored. One thread may use it at a time.
class TiffReader {
 public:
  /// Opens the first page, or the one at a file offset. Refuses a page whose true colours it cannot give: one with
  /// another depth, an unknown compression, or channels that are not colours.
  explicit TiffReader(const fs::path& path, uint64_t offset = 0);

  [[nodiscard]] Size size() const { return size_; }
  [[nodiscard]] bool is_tiled() const;
  /// Whether it is 8-bit RGB, with no extra sample or orientation tag, which every program reads alike.
  [[nodiscard]] bool is_ordinary() const { return is_ordinary_; }
  [[nodiscard]] std::string description() const;
  [[nodiscard]] bool has_child_pages() const;
  /// The offsets of the smaller versions of this page: its SubIFDs, or else the later tiled pages that are marked so.
  [[nodiscard]] std::vector<uint64_t> reduced_pages() const;

  void refuse_if_cut_short() const;
  /// What lies outside the page, or was never written, is white.
  Image read(const cv::Rect& window);

  [[nodiscard]] bool has_16_bits() const { return bits_ == 16; }

 private:
  void choose_decoding();
  void refuse_stack_of_planes() const;
  /// Decodes the strip or tile with this corner.
  Image read_piece(cv::Point corner);
  cv::Mat read_samples(cv::Point corner, cv::Size size, uint16_t plane);
  Image read_through_rgba(cv::Point corner, cv::Size size);

  fs::path path_;
  std::unique_ptr<TiffWarnings> warnings_ = std::make_unique<TiffWarnings>();
  std::vector<uint8_t> raw_tile_;  // Lent to libtiff, if it is not empty.
  TiffFile tiff_;
  Size size_;
  cv::Size piece_;
  uint16_t bits_ = 0;
  uint16_t white_ = 65535;  // In a file of 16 bits.
  uint16_t samples_ = 0;
  uint16_t photometric_ = 0;
  int colours_ = 0;                // 1 or 3, or 0 where libtiff converts the colours.
  std::optional<uint16_t> alpha_;  // The kind of the sample after the colours, if that is transparency.
  bool has_planes_ = false;
  bool is_ordinary_ = false;
};

}  // namespace pathvg::image

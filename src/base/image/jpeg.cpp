#include <cstdio>
// clang-format off: jpeglib.h needs FILE, and jerror.h needs jpeglib.h's configuration.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <array>
#include <csetjmp>

#include "base/core/fail.h"
#include "base/image/decoders.h"

namespace pathvg::image {
namespace {

/// libjpeg only warns of damage, and fills in the lost part. Here damage is an error.
class JpegReader {
 public:
  /// It decodes from memory, because libjpeg-turbo uses its fast Huffman decoder only while several kilobytes of input
  /// are at hand, and it reads a file four kilobytes at a time.
  explicit JpegReader(std::string_view bytes) : bytes_(bytes) {
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = leave;
    errors_.emit_message = on_message;
    jpeg_.client_data = this;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Size read_header() {
    guarded([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, reinterpret_cast<const uint8_t*>(bytes_.data()), bytes_.size());
      jpeg_read_header(&jpeg_, TRUE);
    });
    const Size size = checked_size(jpeg_.image_width, jpeg_.image_height);
    if (jpeg_.data_precision != 8) refuse("the JPEG has {} bits a sample; save it with 8", jpeg_.data_precision);
    // A whole file has the end marker FF D9 after its header. Compressed data never holds those bytes.
    if (bytes_.substr(bytes_.size() - jpeg_.src->bytes_in_buffer).rfind("\xFF\xD9") == std::string_view::npos)
      refuse_truncated();
    return size;
  }

  /// Returns three channels of RGB, or four of inverted CMYK.
  cv::Mat read_pixels(int reduction) {
    jpeg_.scale_denom = reduction;
    jpeg_.out_color_space = jpeg_.num_components == 4 ? JCS_CMYK : JCS_RGB;
    guarded([&] { jpeg_start_decompress(&jpeg_); });
    cv::Mat pixels(static_cast<int>(jpeg_.output_height), static_cast<int>(jpeg_.output_width),
                   CV_8UC(jpeg_.output_components));
    guarded([&] {
      while (jpeg_.output_scanline < jpeg_.output_height) {
        uint8_t* row = pixels.ptr(static_cast<int>(jpeg_.output_scanline));
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
      jpeg_finish_decompress(&jpeg_);
    });
    return pixels;
  }

 private:
  // NOLINTBEGIN(cert-err52-cpp,modernize-avoid-setjmp-longjmp): this is how libjpeg's errors leave it.
  /// `calls` must hold no object with a destructor, since an error jumps out of it.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(exit_) != 0)
      refuse("the image is truncated or damaged ({}); copy or download it again", message_.data());
    calls();
  }

  [[noreturn]] static void leave(j_common_ptr jpeg) {
    auto& reader = *static_cast<JpegReader*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, reader.message_.data());
    std::longjmp(reader.exit_, 1);
  }
  // NOLINTEND(cert-err52-cpp,modernize-avoid-setjmp-longjmp)

  static void on_message(j_common_ptr jpeg, int level) {
    constexpr int most_padding = 16;
    constexpr int most_scans = 500;
    const int scans = static_cast<JpegReader*>(jpeg->client_data)->jpeg_.input_scan_number;
    const int code = jpeg->err->msg_code;
    // Some cameras pad their data with a few bytes. Many spare bytes mean that the decoder lost its place.
    const bool is_harmless = code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_ICC ||
                             code == JWRN_ADOBE_XFORM ||
                             (code == JWRN_EXTRANEOUS_DATA && (scans == 0 || jpeg->err->msg_parm.i[0] <= most_padding));
    if ((level < 0 && !is_harmless) || scans > most_scans) leave(jpeg);
  }

  std::string_view bytes_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf exit_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

Image from_inverted_cmyk(const cv::Mat4b& inks) {
  Image image(inks.size());
  std::transform(inks.begin(), inks.end(), image.begin(),
                 [](const cv::Vec4b& ink) { return cv::Vec3b(ink[0], ink[1], ink[2]) * (ink[3] / 255.0); });
  return image;
}

}  // namespace

Size jpeg_size(std::string_view bytes) { return JpegReader(bytes).read_header(); }

ReducedImage decode_jpeg(std::string_view bytes, const std::function<double(Size)>& least_side) {
  constexpr int most_reduction = 8;
  JpegReader reader(bytes);
  const Size size = reader.read_header();
  const double least = least_side(size);
  int reduction = 1;
  while (reduction < most_reduction && std::min(size.width, size.height) >= 2 * reduction * least) reduction *= 2;
  const cv::Mat pixels = reader.read_pixels(reduction);
  return {pixels.channels() == 4 ? from_inverted_cmyk(pixels) : Image(pixels), reduction};
}

}  // namespace pathvg::image

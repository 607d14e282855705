#include <fmt/core.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>

#include "kernels/errors.h"
#include "models/data/decoders.h"

namespace paraph {
namespace {

// libtiff's handlers are global and by default print. Each thread keeps its first error instead.
thread_local std::string first_error;

void keep_error(const char* /*module*/, const char* format, va_list arguments) {
  if (!first_error.empty()) return;
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  first_error = text.data();
  std::replace(first_error.begin(), first_error.end(), '\n', ' ');
}

void require(bool succeeded) {
  if (succeeded && first_error.empty()) return;
  throw InputError(
      fmt::format("is a cut-short, damaged or rare TIFF ({}); copy it again or save it as PNG",
                  first_error.empty() ? "unreadable pixels" : first_error));
}

template <class T>
T field(TIFF* tiff, uint32_t tag, T when_absent) {
  TIFFGetField(tiff, tag, &when_absent);
  return when_absent;
}

// Thumbnails and masks are not pages.
void go_to_only_page(TIFF* tiff) {
  if (TIFFLastDirectory(tiff) != 0) return;
  int page = -1;
  do {
    if ((field<uint32_t>(tiff, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) !=
        0)
      continue;
    if (page >= 0) {
      throw InputError("is a TIFF of several pages; save the page with the signature on its own");
    }
    page = static_cast<int>(TIFFCurrentDirectory(tiff));
  } while (TIFFReadDirectory(tiff) != 0);
  require(TIFFSetDirectory(tiff, std::max(page, 0)) != 0);
}

// libtiff allocates a whole strip or tile, whose size the header can set apart from the picture's.
void check_blocks(TIFF* tiff, int64_t pixels) {
  constexpr uint64_t max_pixel_bytes = 10;  // CMYK and alpha in 16 bits.
  constexpr int64_t largest_usual_tile = 4096 * 4096;
  const uint64_t most_pixels = std::max(2 * pixels, largest_usual_tile);
  const bool tiled = TIFFIsTiled(tiff) != 0;
  if (uint64_t{field<uint32_t>(tiff, TIFFTAG_TILELENGTH, 1)} *
              field<uint32_t>(tiff, TIFFTAG_TILEWIDTH, 1) >
          most_pixels ||
      (tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff)) > max_pixel_bytes * most_pixels) {
    refuse_as_undecodable("strips or tiles far larger than the picture");
  }
}

// Faxes and thresholded corpora: eight pixels a table look-up, with no detour through RGBA.
void read_bilevel(TIFF* tiff, bool zero_is_white, GreyImage& image) {
  static constexpr auto pixels_of_byte = [] {
    std::array<std::array<uint8_t, 8>, 256> table{};
    for (int byte = 0; byte < 256; ++byte) {
      for (int bit = 0; bit < 8; ++bit) table[byte][bit] = (byte << bit & 0x80) != 0 ? 255 : 0;
    }
    return table;
  }();
  const uint8_t flip = zero_is_white ? 255 : 0;
  const int whole_bytes = image.width / 8;
  std::vector<uint8_t> line(TIFFScanlineSize(tiff) + 1);
  for (int y = 0; y < image.height; ++y) {
    require(TIFFReadScanline(tiff, line.data(), y, 0) == 1);
    uint8_t* to = image.row(y);
    for (int i = 0; i < whole_bytes; ++i)
      std::memcpy(to + 8 * i, &pixels_of_byte[line[i] ^ flip], 8);
    std::memcpy(to + 8 * whole_bytes, &pixels_of_byte[line[whole_bytes] ^ flip], image.width % 8);
  }
}

// Every other kind, a strip or a row of tiles at a time.
void read_through_rgba(TIFF* tiff, Backdrop backdrop, StoredImage& stored) {
  GreyImage& image = stored.image;
  TIFFRGBAImage reader{};
  std::array<char, 1024> reason{};
  if (TIFFRGBAImageBegin(&reader, tiff, 1, reason.data()) == 0) first_error = reason.data();
  require(true);
  const std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage*)> owner(&reader, TIFFRGBAImageEnd);
  // libtiff would flip but not transpose, so it is told that nothing needs turning.
  reader.orientation = reader.req_orientation = ORIENTATION_TOPLEFT;
  stored.has_alpha = reader.alpha != 0;
  const auto behind = static_cast<int>(backdrop);
  // It multiplies colours by alpha, except in interleaved grey.
  const bool premultiplied = reader.alpha != EXTRASAMPLE_UNASSALPHA || reader.isContig == 0 ||
                             reader.photometric > PHOTOMETRIC_MINISBLACK;

  const uint32_t band_tag = TIFFIsTiled(tiff) != 0 ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP;
  const int band =
      std::clamp<int64_t>(field<uint32_t>(tiff, band_tag, image.height), 1, image.height);
  std::vector<uint32_t> rgba(int64_t{band} * image.width);
  for (int top = 0; top < image.height; top += band) {
    const int rows = std::min(band, image.height - top);
    reader.row_offset = top;
    require(TIFFRGBAImageGet(&reader, rgba.data(), image.width, rows) != 0);
    const uint32_t* from = rgba.data();
    uint8_t* to = image.row(top);
    const int count = rows * image.width;
#pragma omp simd
    for (int i = 0; i < count; ++i) {
      const int grey = grey_of(TIFFGetR(from[i]), TIFFGetG(from[i]), TIFFGetB(from[i]));
      const int alpha = TIFFGetA(from[i]);
      to[i] = premultiplied ? std::min(255, grey + ((255 - alpha) & behind))
                            : over(backdrop, grey, alpha);
    }
  }
}

}  // namespace

StoredImage decode_tiff(const Decoding& decoding) {
  static std::once_flag silenced;
  std::call_once(silenced, [] {
    TIFFSetErrorHandler(keep_error);
    TIFFSetWarningHandler(nullptr);
  });
  first_error.clear();
  // "m": reading a small file is faster than mapping it, above all on several threads.
  const std::unique_ptr<TIFF, void (*)(TIFF*)> owner(TIFFOpen(decoding.path.c_str(), "rm"),
                                                     TIFFClose);
  TIFF* tiff = owner.get();
  if (tiff != nullptr) first_error.clear();  // A bad tag that libtiff could do without.
  require(tiff != nullptr);
  go_to_only_page(tiff);

  const auto height = field<uint32_t>(tiff, TIFFTAG_IMAGELENGTH, 0);
  const auto width = field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH, 0);
  decoding.allowance.claim(height, width);
  check_blocks(tiff, int64_t{height} * width);
  StoredImage stored{black_image(height, width), field<uint16_t>(tiff, TIFFTAG_ORIENTATION, 1)};

  const auto photometric = field<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
  const bool bilevel = field<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE, 1) == 1 &&
                       field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL, 1) == 1 &&
                       photometric <= PHOTOMETRIC_MINISBLACK;
  if (bilevel && TIFFIsTiled(tiff) == 0) {
    read_bilevel(tiff, photometric == PHOTOMETRIC_MINISWHITE, stored.image);
  } else {
    read_through_rgba(tiff, decoding.backdrop, stored);
  }
  return stored;
}

}  // namespace paraph

// PNG through libpng, a row at a time: whatever its channels, a picture takes one byte a pixel.

#include <png.h>

#include <fstream>
#include <memory>

#include "models/data/decoders.h"

namespace paraph {
namespace {

struct PngReader {
  png_struct* png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr,
      [](png_struct*, const char* reason) { refuse_as_undecodable(reason); },
      [](png_struct*, const char* /*warning*/) {});
  png_info* info = png_create_info_struct(png);

  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }
};

void read_from_stream(png_struct* png, png_byte* bytes, size_t count) {
  auto& file = *static_cast<std::istream*>(png_get_io_ptr(png));
  if (!file.read(reinterpret_cast<char*>(bytes), static_cast<std::streamsize>(count))) {
    refuse_as_cut_short();
  }
}

void read_header(const PngReader& reader) {
  png_struct* png = reader.png;
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Ours have a better message.
  // Text and colour profiles are skipped unread, however large they are.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT,
                              reinterpret_cast<const png_byte*>("eXIf"), 1);
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_QUIET_USE);
  png_read_info(png, reader.info);
}

// A row of `count` pixels, to every `step`th byte.
using RowConverter = void (*)(const uint8_t* from, int count, Backdrop, uint8_t* to, int step);

// Grey or colour, and then alpha if the channels are even. Samples of two bytes are big-endian.
template <int channels, int bytes>
void convert_row(const uint8_t* from, int count, Backdrop backdrop, uint8_t* to, int step) {
  constexpr int surplus_bits = 8 * (bytes - 1);
  for (int x = 0; x < count; ++x, from += channels * bytes, to += step) {
    const auto sample = [&](int channel) {
      return bytes == 1 ? from[channel] : from[2 * channel] << 8 | from[2 * channel + 1];
    };
    const int grey =
        (channels < 3 ? sample(0) : grey_of(sample(0), sample(1), sample(2))) >> surplus_bits;
    *to = channels % 2 == 0 ? over(backdrop, grey, sample(channels - 1) >> surplus_bits) : grey;
  }
}

constexpr RowConverter converters[4][2] = {{convert_row<1, 1>, convert_row<1, 2>},
                                           {convert_row<2, 1>, convert_row<2, 2>},
                                           {convert_row<3, 1>, convert_row<3, 2>},
                                           {convert_row<4, 1>, convert_row<4, 2>}};

// The pixels that a file holds together: all, or one of the seven lattices of an interlaced one.
struct Pass {
  int top = 0;
  int left = 0;
  int row_step = 1;
  int column_step = 1;
};

std::vector<Pass> passes_of(const PngReader& reader) {
  if (png_get_interlace_type(reader.png, reader.info) == PNG_INTERLACE_NONE) return {Pass{}};
  std::vector<Pass> passes(PNG_INTERLACE_ADAM7_PASSES);
  for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; ++pass) {
    passes[pass] = {PNG_PASS_START_ROW(pass), PNG_PASS_START_COL(pass), PNG_PASS_ROW_OFFSET(pass),
                    PNG_PASS_COL_OFFSET(pass)};
  }
  return passes;
}

void read_pixels(const PngReader& reader, Backdrop backdrop, StoredImage& stored) {
  png_struct* png = reader.png;
  png_set_expand(png);  // Palettes, fewer than 8 bits, and a transparent colour.
  png_read_update_info(png, reader.info);
  const int channels = png_get_channels(png, reader.info);
  stored.has_alpha = channels % 2 == 0;
  const RowConverter convert = converters[channels - 1][png_get_bit_depth(png, reader.info) / 16];
  std::vector<uint8_t> row(png_get_rowbytes(png, reader.info));
  GreyImage& image = stored.image;
  for (const Pass& pass : passes_of(reader)) {
    const int count = (image.width - pass.left + pass.column_step - 1) / pass.column_step;
    for (int y = pass.top; y < image.height && count > 0; y += pass.row_step) {
      png_read_row(png, row.data(), nullptr);
      convert(row.data(), count, backdrop, image.row(y) + pass.left, pass.column_step);
    }
  }
}

}  // namespace

StoredImage decode_png(const Decoding& decoding) {
  std::ifstream file(decoding.path, std::ios::binary);
  const PngReader reader;
  if (reader.info == nullptr) throw std::bad_alloc();
  png_set_read_fn(reader.png, static_cast<std::istream*>(&file), read_from_stream);
  read_header(reader);
  const auto height = static_cast<int>(png_get_image_height(reader.png, reader.info));
  const auto width = static_cast<int>(png_get_image_width(reader.png, reader.info));
  decoding.allowance.claim(height, width);
  StoredImage stored{black_image(height, width)};
  read_pixels(reader, decoding.backdrop, stored);
  png_read_end(reader.png, reader.info);

  png_uint_32 size = 0;
  png_byte* exif = nullptr;
  if (png_get_eXIf_1(reader.png, reader.info, &size, &exif) != 0) {
    stored.orientation = orientation_in_exif({reinterpret_cast<const char*>(exif), size});
  }
  return stored;
}

}  // namespace paraph

#include "models/data/scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "kernels/errors.h"
#include "models/data/decoders.h"
#include "models/data/files.h"
#include "models/data/trace.h"

namespace paraph {
namespace {

using namespace std::string_view_literals;

struct Format {
  std::string_view magic;
  StoredImage (*decode)(const Decoding&);
};

constexpr std::array formats = {
    Format{"\x89PNG", decode_png},   Format{"\xff\xd8\xff", decode_jpeg},
    Format{"II*\0"sv, decode_tiff},  Format{"MM\0*"sv, decode_tiff},
    Format{"II+\0"sv, decode_tiff},  Format{"MM\0+"sv, decode_tiff},
    Format{"BM", decode_bmp_or_gif}, Format{"GIF8", decode_bmp_or_gif},
};

// Files that people take for scans, by a mark somewhere in their first bytes.
struct Lookalike {
  std::string_view mark;
  std::string_view advice;
};

constexpr std::array lookalikes = {
    Lookalike{"%PDF", "is a PDF; export the signature from it as PNG"},
    Lookalike{"WEBPVP8", "is a WebP image; convert it to PNG"},
    Lookalike{"ftypavi", "is an AVIF image; convert it to PNG"},
    Lookalike{"ftyphe", "is a HEIC photo; export it as JPEG or PNG"},
    Lookalike{"ftypmif1", "is a HEIF photo; export it as JPEG or PNG"},
    Lookalike{"<svg", "is an SVG drawing; export it as PNG"},
    Lookalike{"<html", "is a web page; save the image itself from the browser"},
    Lookalike{"<HTML", "is a web page; save the image itself from the browser"},
    Lookalike{"git-lfs", "is a Git LFS pointer; fetch the image with `git lfs pull`"},
};

constexpr int telling_bytes = 512;

const Format* format_of(const std::string& start) {
  const auto found = std::find_if(formats.begin(), formats.end(), [&](const Format& format) {
    return start.starts_with(format.magic);
  });
  return found == formats.end() ? nullptr : &*found;
}

// A signature made for dark backgrounds is white on nothing.
StoredImage decode_visibly(const Format& format, Decoding decoding) {
  constexpr uint8_t near_white = 244;
  StoredImage stored = format.decode(decoding);
  const auto is_visible = [](uint8_t value) { return value < near_white; };
  if (!stored.has_alpha || std::ranges::any_of(stored.image.pixels, is_visible)) return stored;
  stored = {};
  decoding.backdrop = Backdrop::black;
  return format.decode(decoding);
}

StoredImage decode(const std::filesystem::path& path, PixelAllowance& allowance) {
  const std::string start = read_first_bytes(path, telling_bytes);
  if (start.empty()) throw InputError("is empty; copy or scan it again");
  if (const Format* format = format_of(start)) return decode_visibly(*format, {path, allowance});
  for (const Lookalike& lookalike : lookalikes) {
    if (start.find(lookalike.mark) != std::string::npos) {
      throw InputError(std::string(lookalike.advice));
    }
  }
  if (is_trace(path)) throw InputError("is a pen trace, and the model takes scans");
  throw InputError("is not a PNG, JPEG, TIFF, BMP or GIF image; save the scan as one of these");
}

GreyImage turn_upright(StoredImage stored) {
  const int orientation = stored.orientation;
  if (orientation < 2 || orientation > 8) return std::move(stored.image);
  const GreyImage& from = stored.image;
  const bool rows_reversed =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool columns_reversed = orientation == 2 || orientation == 3 || orientation >= 7;
  const uint8_t* origin =
      from.row(rows_reversed ? from.height - 1 : 0) + (columns_reversed ? from.width - 1 : 0);
  int64_t step_down = rows_reversed ? -from.width : from.width;
  int64_t step_right = columns_reversed ? -1 : 1;
  const bool transposed = orientation >= 5;
  if (transposed) std::swap(step_down, step_right);

  GreyImage to =
      transposed ? black_image(from.width, from.height) : black_image(from.height, from.width);
  constexpr int band = 64;  // Columns at a time, so that a transposed read stays in the cache.
  for (int left = 0; left < to.width; left += band) {
    const int right = std::min(left + band, to.width);
    for (int y = 0; y < to.height; ++y) {
      uint8_t* row = to.row(y);
      for (int x = left; x < right; ++x) row[x] = origin[y * step_down + x * step_right];
    }
  }
  return to;
}

}  // namespace

void refuse_as_cut_short() { throw InputError("is cut short; copy or scan it again"); }

void refuse_as_undecodable(std::string_view reason) {
  throw InputError(fmt::format("is damaged or of a rare kind ({}); save it again as PNG", reason));
}

GreyImage read_scan(const std::filesystem::path& path) {
  PixelAllowance allowance;
  return naming_file(path, [&] { return turn_upright(decode(path, allowance)); });
}

void use_scan(const std::filesystem::path& path, const std::function<void(const GreyImage&)>& use) {
  PixelAllowance allowance;
  naming_file(path, [&] {
    const GreyImage scan = turn_upright(decode(path, allowance));
    use(scan);
  });
}

bool is_scan(const std::filesystem::path& path) {
  const std::string start =
      naming_file(path, [&] { return read_first_bytes(path, telling_bytes); });
  // Text can begin with "BM", but holds no zero.
  return format_of(start) != nullptr && start.find('\0') != std::string::npos;
}

}  // namespace paraph

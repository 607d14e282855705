#include "models/data/scan.h"

#include <png.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <tiffio.h>
#include <zlib.h>

#include <array>
#include <functional>
#include <future>

#include "kernels/device/random.h"
#include "models/data/preprocess.h"
#include "tests/models/data/scribble.h"
#include "tests/resource_cap.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using namespace std::string_literals;
using std::filesystem::path;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Bytes = std::vector<uint8_t>;

struct TiffPage {
  int height = 1;
  int width = 2;
  int bits = 8;
  int samples = 1;
  int photometric = PHOTOMETRIC_MINISBLACK;
  int compression = COMPRESSION_LZW;
  Bytes bytes = {0, 255};
  std::function<void(TIFF*)> more_tags;
};

TiffPage grey_page(const GreyImage& image) {
  return {.height = image.height, .width = image.width, .bytes = image.pixels};
}

void tag_alpha(TIFF* out) {
  const uint16_t kind = EXTRASAMPLE_UNASSALPHA;
  TIFFSetField(out, TIFFTAG_EXTRASAMPLES, 1, &kind);
}

struct PngKind {
  int colour_type;
  int bits;
};

// Random pixels, and a transparent colour where the kind has no alpha.
void write_random_png(const path& file, PngKind kind, int interlace, int width, Random& random) {
  constexpr int height = 11;
  std::FILE* out = std::fopen(file.c_str(), "wb");
  png_struct* png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_info* info = png_create_info_struct(png);
  png_init_io(png, out);
  png_set_IHDR(png, info, width, height, kind.bits, kind.colour_type, interlace, 0, 0);
  Bytes noise(2048);
  for (uint8_t& byte : noise) byte = random.below(256);
  if (kind.colour_type == PNG_COLOR_TYPE_PALETTE) {
    png_set_PLTE(png, info, reinterpret_cast<png_color*>(&noise[1024]), 1 << kind.bits);
    png_set_tRNS(png, info, noise.data(), 1, nullptr);
  } else if (kind.colour_type == PNG_COLOR_TYPE_GRAY) {
    png_color_16 transparent{.gray = 1};
    png_set_tRNS(png, info, nullptr, 0, &transparent);
  }
  png_write_info(png, info);
  std::array<png_byte*, height> rows{};
  for (int y = 0; y < height; ++y) rows[y] = &noise[y * png_get_rowbytes(png, info)];
  png_write_image(png, rows.data());
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  std::fclose(out);
}

class Scan : public FolderTest {
 protected:
  path tiff(std::vector<TiffPage> pages) {
    TIFF* out = TIFFOpen(file("scan.tif").c_str(), "w");
    for (TiffPage& page : pages) {
      TIFFSetField(out, TIFFTAG_IMAGELENGTH, page.height);
      TIFFSetField(out, TIFFTAG_IMAGEWIDTH, page.width);
      TIFFSetField(out, TIFFTAG_BITSPERSAMPLE, page.bits);
      TIFFSetField(out, TIFFTAG_SAMPLESPERPIXEL, page.samples);
      TIFFSetField(out, TIFFTAG_PHOTOMETRIC, page.photometric);
      TIFFSetField(out, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
      TIFFSetField(out, TIFFTAG_COMPRESSION, page.compression);
      if (page.more_tags) page.more_tags(out);
      if (TIFFIsTiled(out) == 0) TIFFSetField(out, TIFFTAG_ROWSPERSTRIP, 3);
      for (int y = 0; y * TIFFScanlineSize(out) < std::ssize(page.bytes); ++y) {
        TIFFWriteScanline(out, &page.bytes[y * TIFFScanlineSize(out)], y, 0);
      }
      TIFFWriteDirectory(out);
    }
    TIFFClose(out);
    return file("scan.tif");
  }

  Bytes pixels_of_tiff(const TiffPage& page) { return read_scan(tiff({page})).pixels; }

  std::string png(const GreyImage& image) {
    write_png(file("scan.png"), image);
    return contents_of(file("scan.png"));
  }

  // A small picture whose header gives another size.
  std::string png_claiming(uint32_t height, uint32_t width) {
    std::string bytes = png(white_page(8, 8));
    auto* header = reinterpret_cast<png_byte*>(&bytes[12]);
    png_save_uint_32(header + 4, width);
    png_save_uint_32(header + 8, height);
    png_save_uint_32(header + 17, crc32(0, header, 17));
    return bytes;
  }

  std::string jpeg(const GreyImage& image) {
    stbi_write_jpg(file("scan.jpg").c_str(), image.width, image.height, 1, image.pixels.data(),
                   100);
    return contents_of(file("scan.jpg"));
  }

  std::string bmp(const GreyImage& image) {
    stbi_write_bmp(file("scan.bmp").c_str(), image.width, image.height, 1, image.pixels.data());
    return contents_of(file("scan.bmp"));
  }

  std::vector<std::string> in_every_format(const GreyImage& image) {
    return {png(image), jpeg(image), bmp(image), contents_of(tiff({grey_page(image)}))};
  }

  static void expect_refused(const path& scan, const std::string& cause) {
    EXPECT_THAT(refusal([&] { read_scan(scan); }),
                AllOf(StartsWith(scan.string() + ": "), HasSubstr(cause)));
  }
};

TEST_F(Scan, IsReadByContentWhateverItsName) {
  const GreyImage image = scribble();
  for (const std::string& bytes : in_every_format(image)) {
    const bool lossy = bytes.starts_with("\xff\xd8");
    EXPECT_LE(difference(read_scan(write("any name.gif", bytes)), image), lossy ? 0.005 : 0);
  }
}

TEST_F(Scan, IsTurnedUprightFromAllEightOrientations) {
  const GreyImage stored{2, 3, {0, 50, 100, 150, 200, 250}};
  const std::array<GreyImage, 8> upright = {{
      stored,
      {2, 3, {100, 50, 0, 250, 200, 150}},
      {2, 3, {250, 200, 150, 100, 50, 0}},
      {2, 3, {150, 200, 250, 0, 50, 100}},
      {3, 2, {0, 150, 50, 200, 100, 250}},
      {3, 2, {150, 0, 200, 50, 250, 100}},
      {3, 2, {250, 100, 200, 50, 150, 0}},
      {3, 2, {100, 250, 50, 200, 0, 150}},
  }};
  for (char orientation = 1; orientation <= 8; ++orientation) {
    SCOPED_TRACE(+orientation);
    const GreyImage& expected = upright[orientation - 1];
    TiffPage page = grey_page(stored);
    page.more_tags = [&](TIFF* out) { TIFFSetField(out, TIFFTAG_ORIENTATION, orientation); };
    EXPECT_EQ(difference(read_scan(tiff({page})), expected), 0);

    const std::string exif =
        "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + std::string(6, '\0');
    const std::string photo = jpeg(stored).insert(2, "\xff\xe1\0\x22"s + "Exif\0\0"s + exif);
    EXPECT_LT(difference(read_scan(write("photo", photo)), expected), 0.02);
    const std::string picture = png(stored).insert(33, "\0\0\0\x1a"s + "eXIf" + exif + "CRC!");
    EXPECT_EQ(difference(read_scan(write("picture", picture)), expected), 0);
  }
}

TEST_F(Scan, HasWhiteBehindTransparency) {
  const Bytes rgba = {0, 0, 0, 0, 55, 55, 55, 51, 10, 10, 10, 255};
  const Bytes grey_alpha = {0, 0, 55, 51, 10, 255};
  for (const Bytes& bytes : {rgba, grey_alpha}) {
    const int samples = static_cast<int>(bytes.size()) / 3;
    stbi_write_png(file("a.png").c_str(), 3, 1, samples, bytes.data(), 0);
    EXPECT_THAT(read_scan(file("a.png")).pixels, ElementsAre(255, 215, 10));
    const int photometric = samples == 4 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
    EXPECT_THAT(pixels_of_tiff({.width = 3,
                                .samples = samples,
                                .photometric = photometric,
                                .bytes = bytes,
                                .more_tags = tag_alpha}),
                ElementsAre(255, 215, 10));
  }
}

TEST_F(Scan, HasBlackBehindWhiteInk) {
  const Bytes rgba = {255, 255, 255, 0, 255, 255, 255, 51, 250, 250, 250, 255};
  stbi_write_png(file("a.png").c_str(), 3, 1, 4, rgba.data(), 0);
  EXPECT_THAT(read_scan(file("a.png")).pixels, ElementsAre(0, 51, 250));
  EXPECT_THAT(pixels_of_tiff({.width = 3,
                              .samples = 4,
                              .photometric = PHOTOMETRIC_RGB,
                              .bytes = rgba,
                              .more_tags = tag_alpha}),
              ElementsAre(0, 51, 250));
}

// The hashes in model files of format 1 are of the pixels that stb_image gave.
TEST_F(Scan, OfEveryKindOfPngHasThePixelsThatStoredModelsKnow) {
  constexpr std::array<PngKind, 13> kinds = {{{PNG_COLOR_TYPE_GRAY, 1},
                                              {PNG_COLOR_TYPE_GRAY, 2},
                                              {PNG_COLOR_TYPE_GRAY, 4},
                                              {PNG_COLOR_TYPE_GRAY, 8},
                                              {PNG_COLOR_TYPE_GRAY, 16},
                                              {PNG_COLOR_TYPE_PALETTE, 2},
                                              {PNG_COLOR_TYPE_PALETTE, 8},
                                              {PNG_COLOR_TYPE_GA, 8},
                                              {PNG_COLOR_TYPE_GA, 16},
                                              {PNG_COLOR_TYPE_RGB, 8},
                                              {PNG_COLOR_TYPE_RGB, 16},
                                              {PNG_COLOR_TYPE_RGBA, 8},
                                              {PNG_COLOR_TYPE_RGBA, 16}}};
  Random random(3);
  for (const PngKind& kind : kinds) {
    for (const int interlace : {PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7}) {
      for (int width : {3, 13}) {
        write_random_png(file("a.png"), kind, interlace, width, random);
        int height = 0;
        uint8_t* grey_alpha = stbi_load(file("a.png").c_str(), &width, &height, nullptr, 2);
        Bytes expected(height * width);
        for (size_t i = 0; i < expected.size(); ++i) {
          expected[i] = 255 - ((255 - grey_alpha[2 * i]) * grey_alpha[2 * i + 1] + 127) / 255;
        }
        stbi_image_free(grey_alpha);
        EXPECT_EQ(read_scan(file("a.png")).pixels, expected)
            << kind.colour_type << ' ' << kind.bits << ' ' << interlace << ' ' << width;
      }
    }
  }
}

TEST_F(Scan, HasTheSameGreyForAColourInPngAndTiff) {
  const Bytes blue_and_cream = {20, 30, 160, 250, 240, 215};
  stbi_write_png(file("a.png").c_str(), 2, 1, 3, blue_and_cream.data(), 0);
  EXPECT_THAT(read_scan(file("a.png")).pixels, ElementsAre(41, 240));
  EXPECT_THAT(
      pixels_of_tiff({.samples = 3, .photometric = PHOTOMETRIC_RGB, .bytes = blue_and_cream}),
      ElementsAre(41, 240));
}

TEST_F(Scan, MayBeASixteenBitCmykOrPaletteTiff) {
  EXPECT_THAT(pixels_of_tiff({.bits = 16, .bytes = {40, 40, 200, 200}}), ElementsAre(40, 200));
  EXPECT_THAT(pixels_of_tiff({.samples = 4,
                              .photometric = PHOTOMETRIC_SEPARATED,
                              .bytes = {0, 0, 0, 200, 0, 0, 0, 0}}),
              ElementsAre(55, 255));
  const auto palette = [](TIFF* out) {
    const std::array<uint16_t, 2> levels = {0xf0f0, 0x2020};
    TIFFSetField(out, TIFFTAG_COLORMAP, levels.data(), levels.data(), levels.data());
  };
  EXPECT_THAT(
      pixels_of_tiff(
          {.bits = 1, .photometric = PHOTOMETRIC_PALETTE, .bytes = {0x80}, .more_tags = palette}),
      ElementsAre(0x20, 0xf0));
}

TEST_F(Scan, MayBeAFaxOfEitherPolarity) {
  TiffPage fax{.width = 10, .bits = 1, .compression = COMPRESSION_CCITTFAX4, .bytes = {0xc1, 0x40}};
  EXPECT_THAT(pixels_of_tiff(fax), ElementsAre(255, 255, 0, 0, 0, 0, 0, 255, 0, 255));
  fax.photometric = PHOTOMETRIC_MINISWHITE;
  EXPECT_THAT(pixels_of_tiff(fax), ElementsAre(0, 0, 255, 255, 255, 255, 255, 0, 255, 0));
}

TEST_F(Scan, MayBeATiledTiff) {
  const auto write_tiles = [](TIFF* out) {
    TIFFSetField(out, TIFFTAG_TILEWIDTH, 16);
    TIFFSetField(out, TIFFTAG_TILELENGTH, 16);
    for (int tile = 0; tile < 6; ++tile)
      TIFFWriteEncodedTile(out, tile, Bytes(256, tile).data(), 256);
  };
  const GreyImage expected =
      changed(white_page(40, 20), [](int, int y, int x) { return y / 16 * 2 + x / 16; });
  EXPECT_EQ(pixels_of_tiff({.height = 40, .width = 20, .bytes = {}, .more_tags = write_tiles}),
            expected.pixels);
}

TEST_F(Scan, MayBeATiffWithAPlaneForEachColour) {
  const auto write_planes = [](TIFF* out) {
    TIFFSetField(out, TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE);
    TIFFSetField(out, TIFFTAG_ROWSPERSTRIP, 3);
    std::array<Bytes, 3> planes = {{{20, 250}, {30, 240}, {160, 215}}};
    for (int plane = 0; plane < 3; ++plane)
      TIFFWriteEncodedStrip(out, plane, planes[plane].data(), 2);
  };
  EXPECT_THAT(
      pixels_of_tiff(
          {.samples = 3, .photometric = PHOTOMETRIC_RGB, .bytes = {}, .more_tags = write_planes}),
      ElementsAre(41, 240));
}

TEST_F(Scan, IsOneTiffPageBesideAnyThumbnail) {
  const TiffPage thumbnail{.bytes = {7, 7}, .more_tags = [](TIFF* out) {
                             TIFFSetField(out, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
                           }};
  EXPECT_THAT(read_scan(tiff({thumbnail, TiffPage{}})).pixels, ElementsAre(0, 255));
  EXPECT_THAT(read_scan(tiff({TiffPage{}, thumbnail})).pixels, ElementsAre(0, 255));
  expect_refused(tiff({TiffPage{}, TiffPage{}}), "several pages");
}

TEST_F(Scan, OfAnotherKindIsRefusedWithAdvice) {
  expect_refused(folder / "missing.png", "No such file");
  expect_refused(folder, "is a folder");
  expect_refused(write("a.png", ""), "is empty");
  expect_refused(write("a.png", "%PDF-1.7"), "PDF; export");
  expect_refused(write("a.png", "RIFF\1\0\0\0WEBPVP8 "s), "WebP image; convert");
  expect_refused(write("a.png", "\0\0\0\x18"s + "ftypheic"), "HEIC photo; export");
  expect_refused(write("a.png", "<!DOCTYPE html>\n<html>"), "web page");
  expect_refused(write("a.png", "hello"), "is not a PNG");
}

TEST_F(Scan, OverTheLimitIsRefusedFromItsHeader) {
  const auto huge_tiles = [](TIFF* out) {
    TIFFSetField(out, TIFFTAG_TILEWIDTH, 12800);
    TIFFSetField(out, TIFFTAG_TILELENGTH, 12800);
    TIFFWriteRawTile(out, 0, Bytes(16).data(), 16);
  };
  expect_within({.megabytes = 30, .cpu_seconds = 2}, [&] {
    const GreyImage tiny = white_page(8, 8);
    const std::string cause = "20000 x 20000 pixels, over the limit";  // 20000 is 0x4e20, "N ".
    expect_refused(write("a", png_claiming(20000, 20000)), cause);
    expect_refused(write("a", bmp(tiny).replace(18, 8, " N\0\0 N\0\0"s)), cause);
    expect_refused(write("a", "GIF89a N N\0\0\0;"s), cause);
    std::string photo = jpeg(tiny);
    expect_refused(write("a", photo.replace(photo.find("\xff\xc0") + 5, 4, "N N ")), cause);
    expect_refused(tiff({{.height = 20000, .width = 20000, .bytes = Bytes(20000)}}), cause);
    expect_refused(write("a", png_claiming(2, 90'000'000)), "over the limit of 65535 a side");
    expect_refused(tiff({{.bytes = {}, .more_tags = huge_tiles}}), "far larger than the picture");
  });
}

// One takes 280 MB.
TEST_F(Scan, OfA4At1200DpiIsReadOnManyThreadsInTheMemoryOfOne) {
  constexpr int height = 14031;
  constexpr int row_bytes = 1241;
  const GreyImage signature =
      changed(scribble(0, 6), [](int value, int, int) { return value < 128 ? 0 : 255; });
  Bytes bits(height * row_bytes);
  for (int y = 0; y < signature.height; ++y) {
    for (int x = 0; x < signature.width; ++x) {
      if (signature.row(y)[x] == 0) bits[(y + 11000) * row_bytes + 700 + x / 8] |= 0x80 >> x % 8;
    }
  }
  const path page =
      tiff({{height, 8 * row_bytes, 1, 1, PHOTOMETRIC_MINISWHITE, COMPRESSION_CCITTFAX4, bits}});
  const GreyImage expected = preprocess(signature, Preprocessing::clean, 64, 128);
  expect_within({.megabytes = 520, .cpu_seconds = 120}, [&] {
    std::array<std::future<GreyImage>, 3> images;
    for (auto& image : images) {
      image = std::async(std::launch::async, load_scan, page, Preprocessing::clean, 64, 128);
    }
    for (auto& image : images) EXPECT_EQ(difference(image.get(), expected), 0);
  });
}

TEST_F(Scan, WithAChangedByteAmongAPngsPixelsIsRefused) {
  std::string bytes = png(scribble());
  bytes[bytes.size() / 2] ^= 1;
  expect_refused(write("a", bytes), "damaged");
}

TEST_F(Scan, CutShortAnywhereIsRefusedQuietly) {
  const std::vector<std::string> files = in_every_format(scribble());
  testing::internal::CaptureStderr();
  for (const std::string& bytes : files) {
    for (int percent = 5; percent < 100; percent += 10) {
      expect_refused(write("cut", bytes.substr(0, bytes.size() * percent / 100)), "short");
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Scan, WithRandomDamageIsReadWholeOrRefused) {
  Random random(1);
  for (const std::string& bytes : in_every_format(GreyImage{4, 4, Bytes(16, 99)})) {
    int refused = 0;
    for (int round = 0; round < 100; ++round) {
      std::string damaged = bytes;
      damaged[random.below(static_cast<int>(bytes.size()))] ^= 1 << random.below(8);
      try {
        const GreyImage image = read_scan(write("damaged", damaged));
        EXPECT_EQ(std::ssize(image.pixels), int64_t{image.height} * image.width);
      } catch (const InputError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);
  }
}

}  // namespace
}  // namespace paraph

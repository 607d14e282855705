#include "models/data/scan.h"

#include <stb_image_write.h>
#include <tiffio.h>

#include <array>
#include <functional>

#include "kernels/device/random.h"
#include "tests/models/data/scribble.h"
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
    const auto alpha_tag = [](TIFF* out) {
      const uint16_t kind = EXTRASAMPLE_UNASSALPHA;
      TIFFSetField(out, TIFFTAG_EXTRASAMPLES, 1, &kind);
    };
    const int photometric = samples == 4 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
    EXPECT_THAT(pixels_of_tiff({.width = 3,
                                .samples = samples,
                                .photometric = photometric,
                                .bytes = bytes,
                                .more_tags = alpha_tag}),
                ElementsAre(255, 215, 10));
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
  const GreyImage tiny = white_page(8, 8);
  const std::string cause = "20000 x 20000 pixels, over the limit";  // 20000 is 0x4e20, "N ".
  expect_refused(write("a", png(tiny).replace(16, 8, "\0\0N \0\0N "s)), cause);
  expect_refused(write("a", bmp(tiny).replace(18, 8, " N\0\0 N\0\0"s)), cause);
  std::string photo = jpeg(tiny);
  expect_refused(write("a", photo.replace(photo.find("\xff\xc0") + 5, 4, "N N ")), cause);
  expect_refused(tiff({{.height = 20000, .width = 20000, .bytes = Bytes(20000)}}), cause);
  EXPECT_GT(max_scan_pixels, int64_t{9921} * 14031);  // A4 at 1200 dpi.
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

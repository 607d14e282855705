// One signature on its way from a file to the network's input.
#include "models/data/ink.h"
#include "models/data/paper.h"
#include "models/data/scan.h"
#include "models/data/standardize.h"
#include "models/report/html.h"
#include "models/report/pictures.h"
#include "models/report/subject.h"

namespace paraph {
namespace {

struct Stage {
  std::string picture;
  std::string label;
};

GreyImage cropped(const GreyImage& image, Box box) {
  GreyImage part = black_image(box.height(), box.width());
  for (int y = 0; y < part.height; ++y) {
    std::copy_n(image.row(box.top + y) + box.left, part.width, part.row(y));
  }
  return part;
}

// All but the last stage, which is the network's input.
std::vector<Stage> scan_stages(const GreyImage& scan, Preprocessing preprocessing) {
  const auto stage = [](const GreyImage& image, std::string_view label) {
    return Stage{grey_picture(image, label),
                 fmt::format("{}, {}×{}", label, image.height, image.width)};
  };
  const Stage first = stage(scan, "The scan");
  switch (preprocessing) {
    case Preprocessing::resize:
    case Preprocessing::standardized:
      return {first};
    case Preprocessing::box_standardized:
      return {first, stage(cropped(scan, box_of_ink(scan)), "Cut to the ink")};
    case Preprocessing::otsu:
      return {first, stage(whiten_paper(scan), "Paper made white")};
    default:
      return {first, stage(as_on_paper(remove_paper(scan)), "Paper and shade removed"),
              stage(as_on_paper(extract_ink(scan)), "The ink alone")};
  }
}

std::string_view how_to_read(const Verifier& verifier) {
  if (takes_scans(verifier.preprocessing)) {
    return "The network sees only the last picture, so what is lost before it cannot count. Sizes "
           "are height × width, and ink is drawn dark whichever way it is stored.";
  }
  if (verifier.height() > 1) {
    return "The network sees only the curves. Each is one quantity, such as speed or pressure, "
           "from the pen's first touch to its last.";
  }
  return "The network sees only the bars. Each is one feature, above or below the training "
         "writers' mean; the frame is 4 standard deviations either way.";
}

}  // namespace

std::string preprocessing_stages(const Subject& subject) {
  const Verifier& verifier = subject.model.verifier;
  const Sample& sample = subject.corpus.samples[subject.example()];
  std::vector<Stage> stages;
  if (takes_scans(verifier.preprocessing)) {
    stages = scan_stages(read_scan(sample.path), verifier.preprocessing);
  } else if (takes_traces(verifier.preprocessing)) {
    stages = {{sample_picture(verifier, subject.corpus, subject.example()), "The pen's path"}};
  }
  stages.push_back({input_picture(verifier, subject.corpus, subject.example()),
                    fmt::format("The network's input, {}×{}", verifier.height(), verifier.width)});

  std::string row;
  int number = 0;
  for (const auto& [picture, label] : stages) {
    row += tile(picture, fmt::format("{}. {}", ++number, label));
  }
  return figure(
      fmt::format("{} of {}, through <code>{}</code>", name_text(sample.path.filename().string()),
                  name_text(subject.corpus.writers[sample.writer].name),
                  preprocessing_name(verifier.preprocessing)),
      tiles(row, "stages"), how_to_read(verifier), Span::whole);
}

}  // namespace paraph

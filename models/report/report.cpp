#include "models/report/report.h"

#include "models/data/text.h"
#include "models/report/html.h"
#include "models/report/style.h"
#include "models/report/subject.h"
#include "models/run/report_files.h"
#include "models/run/result_file.h"

namespace paraph {
namespace {

// Should a name ever get past the escaping, the page may still neither fetch nor run anything.
constexpr std::string_view head = R"(<html lang='en'>
<meta charset='utf-8'>
<meta http-equiv='Content-Security-Policy'
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name='viewport' content='width=device-width, initial-scale=1'>
<link rel='icon' href='data:,'>
)";

struct Section {
  std::string_view id;
  std::string_view title;
  std::string html;
};

std::vector<Section> sections_of(const Subject& subject) {
  // In bf16, masks and distances that hardly vary would be drawn as steps.
  Parameters parameters = subject.model.parameters_on({cpu_device(), DType::f32});
  return {{"training", "Training", training_curves(subject)},
          {"decisions", "Decisions", distance_histograms(subject) + confusion_matrix(subject)},
          {"thresholds", "Every threshold", error_curves(subject)},
          {"writers", "Writers", writer_errors(subject)},
          {"mistakes", "Worst mistakes", worst_mistakes(subject)},
          {"preprocessing", "Preprocessing", preprocessing_stages(subject)},
          {"features", "Inside the network", feature_maps(subject, parameters)},
          {"embeddings", "Before and after", embedding_maps(subject, parameters)},
          {"settings", "Settings", settings(subject)}};
}

void write_page(const std::filesystem::path& page, const Subject& subject) {
  std::string links;
  std::string body;
  for (const auto& [id, title, html] : sections_of(subject)) {
    links += fmt::format("<a href='#{}'>{}</a>\n", id, title);
    body += fmt::format("<section id='{}'>\n<h2>{}</h2>\n{}</section>\n", id, title, html);
  }
  const std::string title = escaped(to_utf8(canonical(subject.run).filename().string()));
  write_result(page, report_opening,
               {head, fmt::format("<title>{0}: Paraph report</title>\n<style>{1}</style>\n"
                                  "<header>\n<h1><small>Paraph report</small>{0}</h1>\n{2}"
                                  "<nav>{3}</nav>\n</header>\n<main>\n{4}</main>\n</html>\n",
                                  title, report_style, summary(subject), links, body)});
}

std::optional<RunRecord> record_of(const std::filesystem::path& run) {
  const RunFiles files(run);
  if (!has_record(files)) return std::nullopt;
  return load_record(files);
}

}  // namespace

void write_training_report(const std::filesystem::path& page, const std::filesystem::path& run,
                           const Corpus& corpus, const Trial& validation) {
  const Model model = load_model(run);
  const float threshold = model.threshold_for(1);
  write_page(page, {.run = run,
                    .model = model,
                    .record = record_of(run),
                    .corpus = corpus,
                    .trial = validation,
                    .writers = Subject::Writers::validation,
                    .threshold = threshold,
                    .skilled = scores_against(Label::skilled, validation, threshold),
                    .random = scores_against(Label::random, validation, threshold),
                    .forgeries = model.calibrated_on_forgeries ? Label::skilled : Label::random});
}

void write_evaluation_report(const std::filesystem::path& page, const EvaluationRequest& request,
                             const Evaluation& evaluation, Label against) {
  if (against == Label::skilled && !evaluation.skilled) against = Label::random;
  if (against == Label::random && !evaluation.random) {
    against = evaluation.skilled ? Label::skilled : Label::genuine;
  }
  using Writers = Subject::Writers;
  write_page(page, {.run = request.run,
                    .model = load_model(request.run),
                    .record = record_of(request.run),
                    .corpus = evaluation.corpus,
                    .trial = evaluation.trial,
                    .writers = request.data.empty() ? Writers::test : Writers::other_data,
                    .threshold = evaluation.threshold,
                    .skilled = evaluation.skilled,
                    .random = evaluation.random,
                    .forgeries = against,
                    .first_references = request.protocol.first,
                    .query_change = request.query_change});
}

}  // namespace paraph

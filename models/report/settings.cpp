// What the run was given, from run.json. Its paths are left out.
#include <fmt/core.h>
#include "models/report/html.h"
#include "models/report/subject.h"

namespace paraph {

std::string settings(const Subject& subject) {
  if (!subject.record) return "<p>A model file alone does not hold its run's settings.</p>\n";
  std::string rows;
  for (const auto* values : {&subject.record->settings, &subject.record->ran_on}) {
    for (const auto& [name, value] : *values) {
      if (value.empty()) continue;
      rows += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", escaped(name), escaped(value));
    }
  }
  return figure("How the run was trained", "<dl>\n" + rows + "</dl>\n",
                "From <code>run.json</code>. The same settings, build, hardware and threads give "
                "the same weights.",
                Span::whole);
}

}  // namespace paraph

#include "models/report/html.h"

#include "models/data/text.h"

namespace paraph {

std::string_view colour_of(Label label) {
  return label == Label::genuine ? "#2563b8" : label == Label::skilled ? "#d9730d" : "#8a63b8";
}

std::string plural_of(Label label) {
  return fmt::format("{} {}", label_name(label),
                     label == Label::genuine ? "signatures" : "forgeries");
}

std::string name_text(std::string_view text) { return "<bdi>" + escaped(to_utf8(text)) + "</bdi>"; }

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string figure(std::string_view title, std::string_view content, std::string_view how_to_read,
                   Span span) {
  return fmt::format("<figure{}>\n<h3>{}</h3>\n{}<figcaption>{}</figcaption>\n</figure>\n",
                     span == Span::whole ? " class='wide'" : "", title, content, how_to_read);
}

std::string chart_picture(std::string_view description, std::string_view elements) {
  return fmt::format("<svg viewBox='0 0 520 320' role='img' aria-label='{}'>\n{}</svg>\n",
                     description, elements);
}

std::string legend(const std::vector<Key>& keys) {
  std::string html = "<div class='legend'>";
  for (const auto& [colour, meaning] : keys) {
    html += fmt::format("<span><i style='background:{}'></i>{}</span>", colour, meaning);
  }
  return html + "</div>\n";
}

std::string tile(std::string_view picture, std::string_view label) {
  return fmt::format("<div>{}<small>{}</small></div>\n", picture, label);
}

std::string tiles(std::string_view content, std::string_view kind) {
  return fmt::format("<div class='tiles {}'>\n{}</div>\n", kind, content);
}

}  // namespace paraph

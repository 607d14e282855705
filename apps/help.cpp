#include "apps/help.h"

#include <fmt/format.h>

#include <map>

namespace paraph {
namespace {

// By command. Each follows "paraph ".
const std::map<std::string, std::vector<std::string>> examples{
    {"paraph",
     {"demo", "train signatures --out run", "verify run --reference a.png b.png --query cheque.png",
      "train --help"}},
    {"demo", {"demo", "demo --out first-run --steps 100"}},
    {"synth", {"synth --out scans --writers 200", "synth --out traces --kind pen"}},
    {"audit", {"audit signatures", "audit signatures --json"}},
    {"train",
     {"train signatures --out run", "train --out run --resume",
      "train signatures more-signatures --out run --overwrite --minutes 10",
      "train signatures --out signet-run --model signet --recipe paper --fold 1/5"}},
    {"eval", {"eval run", "eval run other-signatures --references 5 --scores scores.csv"}},
    {"verify",
     {"verify run --reference a.png b.png c.png --query cheque.png",
      "verify model.safetensors --reference known/*.png --query new/*.png --json"}},
    {"embed", {"embed run scans/*.png --out embeddings.npy"}},
    {"gradcheck", {"gradcheck", "gradcheck conv max_pool --device cpu"}},
    {"profile",
     {"profile --model twin-cnn", "profile --model signet --images 64 --trace step.json"}},
    {"models", {"models", "models --plan twin-cnn"}},
    {"doctor", {"doctor", "doctor --json"}}};

template <class App>
auto commands_of(App& app) {
  return app.get_subcommands([](App* /*any*/) { return true; });
}

void add_own_examples(CLI::App& command) {
  const auto found = examples.find(command.get_name());
  if (found == examples.end()) return;
  command.footer(fmt::format("Examples:\n  paraph {}", fmt::join(found->second, "\n  paraph ")));
}

std::string flag_names(const CLI::App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

std::string version_text() { return "paraph " PARAPH_VERSION "\nback ends: " PARAPH_BACK_ENDS; }

void add_examples(CLI::App& app) {
  add_own_examples(app);
  for (CLI::App* command : commands_of(app)) add_own_examples(*command);
}

std::string command_names(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : commands_of(app)) names.push_back(command->get_name());
  return fmt::to_string(fmt::join(names, ", "));
}

std::string usage_error(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> given = app.get_subcommands();
  const CLI::App& command = given.empty() ? app : *given.front();
  for (const std::string& word : app.remaining(true)) {
    if (word.starts_with('-') && word != "--") {
      return fmt::format("{} has no flag {}; it has: {}", command.get_name(), word,
                         flag_names(command));
    }
    if (given.empty()) {
      return fmt::format("no command '{}'; there are: {}", word, command_names(app));
    }
  }
  return error.what();
}

}  // namespace paraph

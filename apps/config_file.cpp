#include "apps/config_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "kernels/errors.h"

namespace paraph {
namespace {

constexpr size_t max_config_bytes = 1'000'000;

std::vector<std::string> texts_of(const toml::node& value) {
  if (const auto* text = value.as_string()) return {text->get()};
  if (const auto* number = value.as_integer()) return {std::to_string(number->get())};
  if (const auto* number = value.as_floating_point()) return {fmt::format("{}", number->get())};
  if (const auto* flag = value.as_boolean()) return {flag->get() ? "true" : "false"};
  const auto* list = value.as_array();
  if (list == nullptr) throw InputError("expected text, a number, true, false or a list");
  std::vector<std::string> texts;
  for (const toml::node& item : *list) std::ranges::move(texts_of(item), std::back_inserter(texts));
  return texts;
}

class Settings {
 public:
  explicit Settings(const CLI::App& command) : command_(command) {}

  // Keys that are settled already, by a flag or by an earlier table, stay as they are.
  void add(const toml::table& table) {
    const std::vector<const CLI::Option*> earlier = given_;
    const auto is_settled = [&](const CLI::Option* option) {
      return option->count() > 0 || std::ranges::count(earlier, option) > 0;
    };
    for (const auto& [key, value] : table) {
      if (value.is_table()) continue;
      const std::string name(key.str());
      const CLI::Option* option = command_.get_option_no_throw("--" + name);
      if (option == nullptr) {
        throw InputError(fmt::format("line {}: {} has no flag --{}", key.source().begin.line,
                                     command_.get_name(), name));
      }
      if (is_settled(option) || std::ranges::any_of(option->get_excludes(), is_settled)) continue;
      given_.push_back(option);
      items_.push_back({{command_.get_name()}, name, texts_of(value)});
    }
  }

  const std::vector<CLI::ConfigItem>& items() const { return items_; }

 private:
  const CLI::App& command_;
  std::vector<const CLI::Option*> given_;
  std::vector<CLI::ConfigItem> items_;
};

std::vector<CLI::ConfigItem> read_settings(const CLI::App& app, const toml::table& file) {
  const auto commands = app.get_subcommands([](const CLI::App* /*any*/) { return true; });
  for (const auto& entry : file) {
    const auto is_named = [&](const CLI::App* command) {
      return command->get_name() == entry.first.str();
    };
    if (entry.second.is_table() && std::ranges::none_of(commands, is_named)) {
      throw InputError(fmt::format("[{}] is no command", entry.first.str()));
    }
  }
  const CLI::App& command = *app.get_subcommands().front();
  Settings settings(command);
  if (const auto* own = file[command.get_name()].as_table()) settings.add(*own);
  settings.add(file);
  return settings.items();
}

}  // namespace

std::vector<CLI::ConfigItem> ConfigFile::from_config(std::istream& input) const {
  if (app_.get_subcommands().empty()) return {};
  const std::string path = app_.get_config_ptr()->results().back();
  try {
    std::string text(max_config_bytes + 1, '\0');
    text.resize(input.read(text.data(), std::ssize(text)).gcount());
    if (text.size() > max_config_bytes) throw InputError("is over the limit of 1 MB");
    if (text.find('\0') != std::string::npos)
      throw InputError("is not UTF-8 text; save it as that");
    return read_settings(app_, toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}: line {}: {}", path, error.source().begin.line, error.description()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace paraph

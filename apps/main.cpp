#include <fmt/core.h>

#include <map>

#include "apps/command.h"
#include "apps/config_file.h"
#include "apps/terminal.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

Exit run(int argc, char** argv) {
  CLI::App app("Trains Siamese signature verifiers, on its own CPU and CUDA kernels.", "paraph");
  app.set_version_flag("--version", "paraph " PARAPH_VERSION);
  app.set_config("--config", "", "A TOML file of flags, without their dashes")->type_name("FILE");
  app.config_formatter(std::make_shared<ConfigFile>(app));
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.require_subcommand(0, 1)->fallthrough();

  std::map<const CLI::App*, Action> actions;
  const auto add = [&](const std::string& name, Action (*declare)(CLI::App&)) {
    CLI::App* command = app.add_subcommand(name);
    actions[command] = declare(*command);
  };
  add("demo", demo_command);
  add("synth", synth_command);
  add("train", train_command);
  add("eval", eval_command);
  add("verify", verify_command);
  add("embed", embed_command);
  add("gradcheck", gradcheck_command);
  add("profile", profile_command);
  add("models", models_command);
  add("doctor", doctor_command);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && argc > 1 && argv[1][0] != '-') {
      throw InputError(fmt::format("no command '{}'; --help lists them", argv[1]));
    }
    throw InputError(error.what());
  }
  if (app.get_subcommands().empty()) throw InputError("name a command; --help lists them");
  const Exit status = actions.at(app.get_subcommands().front())();
  if (std::fflush(stdout) != 0) throw std::runtime_error("standard output could not be written");
  return status;
}

}  // namespace
}  // namespace paraph

int main(int argc, char** argv) {
  using namespace paraph;
  try {
    return static_cast<int>(run(argc, argv));
  } catch (const InputError& error) {
    print_error(error.what());
    return static_cast<int>(Exit::bad_input);
  } catch (const std::exception& error) {
    print_error(error.what());
    return static_cast<int>(Exit::failed);
  }
}

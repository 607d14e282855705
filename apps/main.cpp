#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <map>

#include "apps/command.h"
#include "apps/config_file.h"
#include "apps/help.h"
#include "apps/out_of_memory.h"
#include "apps/terminal.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

Exit run(int argc, char** argv) {
  CLI::App app("Trains Siamese signature verifiers, on its own CPU and CUDA kernels.", "paraph");
  app.set_version_flag("--version", version_text());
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
  add("audit", audit_command);
  add("train", train_command);
  add("eval", eval_command);
  add("verify", verify_command);
  add("embed", embed_command);
  add("gradcheck", gradcheck_command);
  add("profile", profile_command);
  add("models", models_command);
  add("doctor", doctor_command);
  add_examples(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    throw InputError(usage_error(app, error));
  }
  if (app.get_subcommands().empty()) throw InputError("name a command: " + command_names(app));
  const CLI::App* command = app.get_subcommands().front();
  try {
    return actions.at(command)();
  } catch (const OutOfMemory& error) {
    throw std::runtime_error(with_advice(error, *command));
  } catch (const std::bad_alloc& error) {
    throw std::runtime_error(with_advice(out_of_host_memory(error), *command));
  }
}

Exit run_and_report(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const InputError& error) {
    print_error(error.what());
    return Exit::bad_input;
  } catch (const std::exception& error) {
    const auto* failed_call = dynamic_cast<const std::system_error*>(&error);
    if (failed_call != nullptr && std::ferror(stdout) != 0) {
      errno = failed_call->code().value();
    } else {
      print_error(error.what());
    }
    return Exit::failed;
  }
}

// A reader that has gone, such as `head`, has all that it wanted and needs no message.
bool flush_results() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return true;
  if (errno != EPIPE) {
    print_error(fmt::format("standard output could not be written: {}", std::strerror(errno)));
  }
  return false;
}

}  // namespace
}  // namespace paraph

int main(int argc, char** argv) {
  using namespace paraph;
  // A file that passes `ulimit -f` is then an error like a full disk, not the end of the process.
  std::signal(SIGXFSZ, SIG_IGN);
  const Exit status = run_and_report(argc, argv);
  return static_cast<int>(flush_results() ? status : Exit::failed);
}

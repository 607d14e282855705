#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <functional>
#include <memory>

namespace paraph {

enum class Exit { done = 0, rejected = 1, bad_input = 2, failed = 3 };

// Each command adds its flags to `app`, and returns what to do once they are parsed.
using Action = std::function<Exit()>;

Action demo_command(CLI::App& app);
Action synth_command(CLI::App& app);
Action audit_command(CLI::App& app);
Action train_command(CLI::App& app);
Action eval_command(CLI::App& app);
Action verify_command(CLI::App& app);
Action embed_command(CLI::App& app);
Action gradcheck_command(CLI::App& app);
Action profile_command(CLI::App& app);
Action models_command(CLI::App& app);
Action doctor_command(CLI::App& app);

// A command is a class with flags for members, a constructor that declares them, and `run`.
template <class Command>
Action action_of(CLI::App& app) {
  return [command = std::make_shared<Command>(app)] { return command->run(); };
}

// An option that takes a whole number in [least, most], read as decimal even after a zero.
CLI::Option* add_count(CLI::App& app, const std::string& name, int64_t& value,
                       const std::string& help, int64_t least, int64_t most = 1'000'000'000);

// An option that names a file to write. It is checked at once, not after the work.
CLI::Option* add_output_file(CLI::App& app, const std::string& name, std::string& path,
                             const std::string& extension, const std::string& help);

}  // namespace paraph

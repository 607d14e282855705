#pragma once

#include <sys/wait.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/test_files.h"

namespace paraph {

struct Outcome {
  int status;
  std::string out;
  std::string err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

// Runs the `paraph` beside this program, in the test's folder.
class CommandTest : public FolderTest {
 protected:
  static std::filesystem::path program() {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename("paraph");
  }

  Outcome paraph(const std::string& arguments) const { return shell("paraph " + arguments); }

  Outcome shell(const std::string& script) const {
    const std::string command = "cd '" + folder.string() + "' && PATH='" +
                                program().parent_path().string() + "':$PATH && { " + script +
                                "; } >out.txt 2>err.txt";
    const int status = std::system(command.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(folder / "out.txt"),
            contents_of(folder / "err.txt")};
  }

  Outcome succeed(const std::string& arguments) const {
    Outcome outcome = paraph(arguments);
    EXPECT_EQ(outcome.status, 0) << arguments << "\n" << outcome.err;
    return outcome;
  }

  // Status 2, nothing on standard output, and one line that holds `words`.
  void expect_refused(const std::string& arguments, const std::string& words) const {
    const Outcome outcome = paraph(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << arguments << "\n" << outcome.err;
    EXPECT_THAT(outcome.err, testing::HasSubstr(words)) << arguments;
  }

  nlohmann::json settings_of(const std::string& run) const {
    return nlohmann::json::parse(contents_of(folder / run / "run.json"))["settings"];
  }
};

}  // namespace paraph

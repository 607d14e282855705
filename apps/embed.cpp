#include "models/evaluation/embed.h"

#include <fmt/core.h>

#include "apps/backend_flags.h"
#include "apps/terminal.h"

namespace paraph {
namespace {

class Embed {
 public:
  explicit Embed(CLI::App& app) : backend_(app) {
    app.description("Write the embeddings of signatures, one row a file");
    app.add_option("run", run_, "A run's folder or its model file")->type_name("RUN")->required();
    app.add_option("files", files_, "Signatures")->type_name("FILE")->required();
    add_output_file(app, "--out", out_, ".npy", "A matrix of float32")->required();
  }

  Exit run() const {
    const Backend backend = backend_.backend(files_.size());
    const Shape shape =
        embed(load_model(run_), {files_.begin(), files_.end()}, out_, backend, progress_display());
    fmt::print("{}: {}\n", printable(out_), text_of(shape));
    return Exit::done;
  }

 private:
  BackendFlags backend_;
  std::string run_;
  std::vector<std::string> files_;
  std::string out_;
};

}  // namespace

Action embed_command(CLI::App& app) { return action_of<Embed>(app); }

}  // namespace paraph

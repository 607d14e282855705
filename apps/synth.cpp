#include "models/data/synth/synth.h"

#include <fmt/core.h>

#include "apps/backend_flags.h"
#include "apps/terminal.h"

namespace paraph {
namespace {

class Synth {
 public:
  explicit Synth(CLI::App& app) {
    app.description("Make a corpus of synthetic writers and their forgers");
    app.add_option("--out", out_, "A new or empty folder")->type_name("DATA")->required();
    add_count(app, "--writers", writers_, "Writers", 1);
    add_count(app, "--genuine", genuine_, "Genuine signatures a writer", 1);
    add_count(app, "--forged", forged_, "Skilled forgeries a writer", 0);
    app.add_option("--kind", kind_, "Images, or pen traces as CSV")
        ->check(CLI::IsMember({"scan", "pen"}))
        ->capture_default_str();
    add_count(app, "--seed", seed_, "Decides the writers", 0);
    add_threads_flag(app);
  }

  Exit run() const {
    write_synthetic_corpus(out_,
                           {.writers = static_cast<int>(writers_),
                            .genuine = static_cast<int>(genuine_),
                            .forged = static_cast<int>(forged_),
                            .kind = kind_ == "pen" ? SynthKind::pen : SynthKind::scan,
                            .seed = static_cast<uint64_t>(seed_)},
                           progress_display());
    fmt::print("{}: {} signatures of {} writers\n", printable(out_),
               writers_ * (genuine_ + forged_), writers_);
    return Exit::done;
  }

 private:
  std::string out_;
  int64_t writers_ = SynthOptions{}.writers;
  int64_t genuine_ = SynthOptions{}.genuine;
  int64_t forged_ = SynthOptions{}.forged;
  std::string kind_ = "scan";
  int64_t seed_ = 0;
};

}  // namespace

Action synth_command(CLI::App& app) { return action_of<Synth>(app); }

}  // namespace paraph

// What all commands share: help, mistyped names, pipes, the choice of a device and lack of memory.
#include <unistd.h>

#include "tests/apps/small_run_test.h"

namespace paraph {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

class CommandLine : public SmallRunTest {
 protected:
  bool is_emulated() const {
    return succeed("--version").out.find("emulated") != std::string::npos;
  }

  const std::string train_anywhere = "train pens --model osvnet --steps 0 --threads 1 --out run ";
};

TEST_F(CommandLine, EveryHelpHasExamplesWhoseFlagsExist) {
  EXPECT_THAT(succeed("--help").out, HasSubstr("Examples:\n  paraph demo"));
  const std::string refusal = paraph("").err;
  const std::vector<std::string> commands = words_of(refusal.substr(refusal.rfind(':') + 1));
  ASSERT_GE(commands.size(), 10U);
  for (const std::string& listed : commands) {
    const std::string command = listed.substr(0, listed.find(','));
    const std::string help = succeed(command + " --help").out;
    const size_t examples = help.find("Examples:\n  paraph " + command);
    ASSERT_NE(examples, std::string::npos) << command;
    for (const std::string& word : words_of(help.substr(examples))) {
      if (!word.starts_with("--")) continue;
      EXPECT_THAT(help.substr(0, examples), HasSubstr("  " + word + " ")) << command;
    }
  }
}

TEST_F(CommandLine, AMistypedNameListsTheValidOnes) {
  for (const auto& [arguments, valid] : std::map<std::string, std::string>{
           {"trian", "train"},
           {"train pens --out run --stpes 3", "--steps"},
           {"train pens --otu run", "--out"},
           {"train pens --out run --model sigent", "signet"},
           {"train pens --out run --model osvnet --recipe papre", "paper"},
           {"train pens --out run --loss tripel", "triplet"},
           {"train pens --out run --optimizer adma", "adamw"},
           {"train pens --out run --precision fp32", "bf16"},
           {"train pens --out run --device gpu", "cuda:N"},
           {"train pens --out run --variant cnov=plain", "conv_forward"},
           {"train pens --out run --variant conv=smid", "simd"},
           {"eval run --against skiled", "skilled"},
           {"synth --out data --kind pne", "pen"},
           {"gradcheck maxpool --device cpu", "max_pool"},
           {"profile --model sigent", "signet"},
           {"models --plan sigent", "signet"}}) {
    expect_refused(arguments, valid);
  }
}

TEST_F(CommandLine, TheVersionNamesTheBackEnds) {
  const std::string version = succeed("--version").out;
  EXPECT_THAT(version, ContainsRegex("^paraph [0-9.]+\nback ends: cpu"));
  const bool lacks_cuda =
      paraph(train_anywhere + "--device cuda:99").err.find("has no CUDA") != std::string::npos;
  EXPECT_EQ(version.find("cuda") == std::string::npos, lacks_cuda);
}

TEST_F(CommandLine, AFailedWriteOfResultsIsAnError) {
  // The second is longer than the stream's buffer, so it fails before the end.
  for (const std::string arguments : {"--version", "models --threads 1"}) {
    const Outcome outcome = paraph(arguments + " >/dev/full");
    EXPECT_EQ(outcome.status, 3);
    EXPECT_EQ(outcome.err,
              "paraph: standard output could not be written: No space left on device\n");
  }
}

TEST_F(CommandLine, AClosedPipeEndsItQuietly) {
  int ends[2] = {};
  ASSERT_EQ(pipe(ends), 0);
  close(ends[0]);
  for (const std::string disposition : {"-", "''"}) {
    const Outcome outcome =
        shell(fmt::format("trap {} PIPE; paraph models --threads 1 >&{}", disposition, ends[1]));
    EXPECT_NE(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
  }
  close(ends[1]);
}

TEST_F(CommandLine, ProgressPutsNoControlCharactersInAPipeAndNoEscapesOnATerminal) {
  const std::string command =
      "paraph train pens --model osvnet --out run --overwrite --threads 1 --minutes ";
  const Outcome piped = shell(command + "0.025");
  EXPECT_THAT(piped.out + piped.err, Not(ContainsRegex("[\r\033]")));
  // Progress is shown after a second.
  const Outcome shown = shell("NO_COLOR=1 script -qec '" + command + "0.06' /dev/null </dev/null");
  EXPECT_THAT(shown.out, HasSubstr(" left\r"));
  EXPECT_THAT(shown.out, Not(HasSubstr("\033")));
}

TEST_F(CommandLine, WithNoGpuCudaIsAnErrorAndAutoSaysWhy) {
  // The emulator's card cannot be hidden, but can be too old.
  const std::string without_gpu = "CUDA_VISIBLE_DEVICES= PARAPH_EMULATED_SM=70 paraph ";
  const Outcome refused = shell(without_gpu + train_anywhere + "--device cuda");
  EXPECT_EQ(refused.status, 2);
  const std::string opening = "paraph: --device cuda: ";
  ASSERT_THAT(refused.err, testing::StartsWith(opening));
  const std::string reason =
      refused.err.substr(opening.size(), refused.err.find('\n') - opening.size());
  if (is_emulated()) {
    EXPECT_THAT(reason, HasSubstr("is sm_70, and Paraph needs sm_75 or later"));
  }
  for (const std::string& arguments : {train_anywhere, std::string("eval run --threads 1")}) {
    const Outcome outcome = shell(without_gpu + arguments);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("on the CPU"));
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
}

TEST_F(CommandLine, LackOfHostMemoryNamesTheNeedAndAFlagOfThatCommand) {
  succeed("synth --out scans --writers 3 --genuine 2 --forged 1 --threads 1");
  for (const auto& [arguments, flag] : std::map<std::string, std::string>{
           {"train scans --out run --model twin-cnn --recipe paper --batch 400", "--batch"},
           {"profile --model twin-cnn --images 300", "--images"}}) {
    const Outcome outcome =
        shell("ulimit -v 300000 && paraph " + arguments + " --device cpu --threads 1");
    EXPECT_EQ(outcome.status, 3) << arguments;
    EXPECT_THAT(outcome.err, ContainsRegex("out of memory on the CPU: [0-9]+ MB needed, [0-9]+ MB "
                                           "free; lower " +
                                           flag));
  }
}

TEST_F(CommandLine, ABatchTooLargeToIndexIsRefused) {
  expect_refused("profile --model twin-cnn --images 8000 --counts", "2^31");
}

}  // namespace
}  // namespace paraph

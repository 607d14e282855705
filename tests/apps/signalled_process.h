// Signals a real program at exact moments. A moment is the instant before one of its system calls
// that change a file or print; nothing that happens between two of them can be seen on disk.
#pragma once

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace paraph {

using SignalsByMoment = std::map<int, int>;

struct Ending {
  int status = -1;  // if it exited
  int signal = 0;   // if not
  // For each moment that it reached, whether that printed to standard error.
  std::vector<bool> printed;

  int moments() const { return static_cast<int>(printed.size()); }
};

inline bool is_moment(const __ptrace_syscall_info& call) {
  static const std::set<uint64_t> changing{
#ifdef SYS_rename
      SYS_rename, SYS_unlink, SYS_mkdir,    SYS_rmdir,
#endif
      SYS_write,  SYS_writev, SYS_renameat, SYS_renameat2, SYS_unlinkat, SYS_mkdirat};
  if (call.op != PTRACE_SYSCALL_INFO_ENTRY) return false;
  if (call.entry.nr == SYS_openat) return (call.entry.args[2] & O_CREAT) != 0;
  return changing.contains(call.entry.nr);
}

// Runs it in `folder`, with all its output in err.txt. Only its first thread is watched.
inline Ending run_signalled(const std::filesystem::path& program, const std::string& arguments,
                            const std::filesystem::path& folder, const SignalsByMoment& signals) {
  std::vector<std::string> words{program};
  std::istringstream stream(arguments);
  for (std::string word; stream >> word;) words.push_back(word);
  std::vector<char*> argv(words.size() + 1);
  for (size_t at = 0; at < words.size(); ++at) argv[at] = words[at].data();

  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("fork failed");
  if (child == 0) {
    if (chdir(folder.c_str()) != 0) _exit(127);
    const int output = creat("err.txt", 0600);
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) dup2(output, descriptor);
    for (const int signal : {SIGINT, SIGHUP, SIGPIPE}) std::signal(signal, SIG_DFL);
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) execv(argv[0], argv.data());
    _exit(127);
  }

  Ending ending;
  int state = 0;
  waitpid(child, &state, 0);
  if (!WIFSTOPPED(state)) throw std::runtime_error("this test needs ptrace, which is forbidden");
  ptrace(PTRACE_SETOPTIONS, child, nullptr, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
  for (long passed_on = 0; WIFSTOPPED(state);) {
    ptrace(PTRACE_SYSCALL, child, nullptr, passed_on);
    waitpid(child, &state, 0);
    const bool is_at_call = WIFSTOPPED(state) && WSTOPSIG(state) == (SIGTRAP | 0x80);
    passed_on = is_at_call ? 0 : WSTOPSIG(state);
    __ptrace_syscall_info call{};
    if (is_at_call) ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(call), &call);
    if (!is_moment(call)) continue;
    if (signals.contains(ending.moments())) kill(child, signals.at(ending.moments()));
    ending.printed.push_back(call.entry.nr == SYS_write && call.entry.args[0] == STDERR_FILENO);
  }
  if (WIFEXITED(state)) ending.status = WEXITSTATUS(state);
  if (WIFSIGNALED(state)) ending.signal = WTERMSIG(state);
  return ending;
}

}  // namespace paraph

// The calls that GCC makes for our OpenMP directives, on POSIX threads. ThreadSanitizer cannot see
// libgomp's synchronisation, and would call every parallel loop a race.
//
// Threads here meet only where OpenMP says that they do, and a dynamic loop is dealt out in turn.
// So neighbouring iterations are always on different threads, however the system schedules them.
#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <array>
#include <thread>

namespace {

constexpr int most_threads = 8;
int threads_wanted = 3;

struct Team {
  void (*body)(void*);
  void* data;
  int size;
  // Used in turn. With one, a thread that reached the next barrier before another had left the last
  // would seem to have synchronised with it.
  std::array<pthread_barrier_t, 2> barriers;
};

struct Loop {
  long next;
  long end;
  long span;  // of a chunk; loops count upwards
};

struct Member {
  Team* team = nullptr;
  int number = 0;
  int barriers_passed = 0;
  Loop loop{};
};

thread_local Member self;

int team_size() { return self.team == nullptr ? 1 : self.team->size; }

void work_in(Team& team, int number) {
  const Member outer = self;
  self = {&team, number};
  team.body(team.data);
  self = outer;
}

// Lives until the process ends, as libgomp's threads do.
class Worker {
 public:
  Worker() {
    sem_init(&started_, 0, 0);
    sem_init(&done_, 0, 0);
    std::thread([this] {
      while (sem_wait(&started_) == 0) {
        work_in(*team_, number_);
        sem_post(&done_);
      }
    }).detach();
  }

  void start(Team& team, int number) {
    team_ = &team;
    number_ = number;
    sem_post(&started_);
  }

  void wait() { sem_wait(&done_); }

 private:
  sem_t started_;
  sem_t done_;
  Team* team_ = nullptr;
  int number_ = 0;
};

}  // namespace

extern "C" {

void omp_set_num_threads(int threads) { threads_wanted = std::min(threads, most_threads); }
int omp_get_max_threads() { return threads_wanted; }
int omp_get_num_threads() { return team_size(); }
int omp_get_thread_num() { return self.number; }

void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned /*flags*/) {
  static auto& workers = *new std::array<Worker, most_threads - 1>;
  const int asked = threads == 0 ? threads_wanted : std::min<int>(threads, most_threads);
  Team team{body, data, self.team == nullptr ? asked : 1};
  for (auto& barrier : team.barriers) pthread_barrier_init(&barrier, nullptr, team.size);
  for (int number = 1; number < team.size; ++number) workers[number - 1].start(team, number);
  work_in(team, 0);
  for (int number = 1; number < team.size; ++number) workers[number - 1].wait();
  for (auto& barrier : team.barriers) pthread_barrier_destroy(&barrier);
}

void GOMP_barrier() {
  if (team_size() > 1) pthread_barrier_wait(&self.team->barriers[self.barriers_passed++ % 2]);
}

bool GOMP_loop_nonmonotonic_dynamic_next(long* begin, long* end) {
  Loop& loop = self.loop;
  *begin = loop.next;
  *end = std::min(loop.next + loop.span, loop.end);
  loop.next += loop.span * team_size();
  return *begin < loop.end;
}

bool GOMP_loop_nonmonotonic_dynamic_start(long first, long last, long step, long chunk, long* begin,
                                          long* end) {
  self.loop = {first + self.number * step * chunk, last, step * chunk};
  return GOMP_loop_nonmonotonic_dynamic_next(begin, end);
}

void GOMP_loop_end() { GOMP_barrier(); }
void GOMP_loop_end_nowait() {}

}  // extern "C"

// The half of systole-tune that lives in the user's program. There, each launcher is a stub that comes here, announces
// its call on a socket, and obeys the tuner. Each message is a line.
//
//   program   call REGION
//   tuner     time MODULE LAUNCHER    make a dry run         program   took NANOSECONDS
//   tuner     check MODULE LAUNCHER   the same, and compare  program   took NANOSECONDS, or wrong WHY
//   tuner     run MODULE LAUNCHER     make it, and go on     program   ran BYTES LAUNCHES GPU
//
// The first check of a call sets what the others are compared with. A dry run that fails ends the program, with the
// line "failed WHY": after a fault in a kernel, CUDA is of no more use to it.
#include "../call/stream.h"
#include "../residency/implicit_scope.h"
#include "dry_run.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

namespace systole::detail {
namespace {

using Module = int (*)(int launcher, void **arguments);

class Tuner {
public:
  /// Never destroyed, since static destructors may run regions.
  static Tuner &instance() {
    static Tuner &tuner = *new Tuner;
    return tuner;
  }

  void say(std::string line) const {
    std::replace(line.begin(), line.end(), '\n', ' ');
    line += '\n';
    if (send(socket_, line.data(), line.size(), MSG_NOSIGNAL) < 0)
      _exit(1);
  }

  [[noreturn]] void fail(const std::string &why) const {
    say("failed " + why);
    _exit(1);
  }

  struct Order {
    std::string verb;
    Module module;
    int launcher;
  };

  Order listen() {
    char verb[16], module[1024];
    int launcher = 0;
    if (std::fscanf(orders_, "%15s %1023s %d", verb, module, &launcher) != 3) // NOLINT(bugprone-unchecked-string-*)
      _exit(1);
    return {verb, load(module), launcher};
  }

  std::mutex mutex; // One call at a time, so that no other thread's kernels are timed with it.

private:
  Tuner() {
    const char *socket = std::getenv("SYSTOLE_TUNER_SOCKET"), *folder = std::getenv("SYSTOLE_TUNER_MODULES");
    socket_ = socket ? static_cast<int>(std::strtol(socket, nullptr, 10)) : -1;
    orders_ = fdopen(socket_, "r");
    if (!orders_ || !folder)
      raiseError({"systole-tune", 0}, "this program was built for tuning, and only systole-tune can run it");
    folder_ = folder;
    fcntl(socket_, F_SETFD, FD_CLOEXEC);
  }

  Module load(const std::string &name) {
    Module &module = modules_[name];
    if (void *library = module ? nullptr : dlopen((folder_ + "/" + name + ".so").c_str(), RTLD_NOW | RTLD_LOCAL))
      module = reinterpret_cast<Module>(dlsym(library, name.c_str()));
    if (!module)
      fail(dlerror());
    return module;
  }

  int socket_;
  std::FILE *orders_;
  std::string folder_;
  std::map<std::string, Module> modules_;
};

/// Reports the size of a real call, however that ends. One that allows no dry run counts as having no launches.
class Gauge : public Observer {
public:
  ~Gauge() override { Tuner::instance().say("ran " + report_); }

  bool afterKernels(CallState &call) override {
    Index bytes = 0;
    for (const ArrayState &array : call.arrays)
      bytes += array.isTemporary() ? 0 : array.span().size();
    if (!isCapturing(call.site))
      report_ = std::to_string(bytes) + " " + std::to_string(call.launches) + " " + gpuName(call.site);
    return false;
  }

private:
  static const std::string &gpuName(Site site) {
    static auto &names = *new std::map<int, std::string>; // Asking takes milliseconds.
    const int device = currentDevice(site);
    if (names.count(device) == 0) {
      cudaDeviceProp properties{};
      checkCuda(site, cudaGetDeviceProperties(&properties, device), "identify", "the GPU");
      names[device] = properties.name;
    }
    return names[device];
  }

  std::string report_ = "0 0";
};

void runDry(const Tuner::Order &order, void **arguments, Reference &reference) {
  const systole_error_handler users =
      systole_set_error_handler([](const char *, int, const char *message) { Tuner::instance().fail(message); });
  DryRun dryRun(order.verb == "check" ? &reference : nullptr);
  if (!order.module(order.launcher, arguments))
    Tuner::instance().fail("a check at the call sent it to the original loop");
  systole_set_error_handler(users);
  // In whole nanoseconds, since the program may have set a locale.
  Tuner::instance().say(dryRun.difference ? "wrong " + *dryRun.difference
                                          : "took " + std::to_string(static_cast<Index>(dryRun.seconds * 1e9)));
}

} // namespace
} // namespace systole::detail

extern "C" int systole_serve_trials(const char *region, void **arguments) {
  using namespace systole::detail;
  Tuner &tuner = Tuner::instance();
  const std::lock_guard lock(tuner.mutex);
  systole_scope *scope = takeNamedScope();
  tuner.say(std::string("call ") + region);
  for (Reference reference;;) {
    const Tuner::Order order = tuner.listen();
    nameScope(scope);
    if (order.verb == "run") {
      Gauge gauge;
      return order.module(order.launcher, arguments);
    }
    runDry(order, arguments, reference);
  }
}

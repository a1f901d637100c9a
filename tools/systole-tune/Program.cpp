#include "Program.h"

#include <llvm/ADT/StringRef.h>

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

namespace systole::tune {

Program::Program(const Job &job, const Compilers &compilers, const std::string &input, std::function<void()> idle)
    : idle_(std::move(idle)), log_(compilers.buildFolder() + "/program.log") {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw Error(std::string("cannot create a socket: ") + std::strerror(errno));
  socket_ = ends[0];
  const std::shared_ptr<void> closeItsEnd(nullptr, [&](void *) { close(ends[1]); });
  const Words environment = {"SYSTOLE_TUNER_SOCKET=" + std::to_string(Child::kSocket),
                             "SYSTOLE_TUNER_MODULES=" + compilers.buildFolder(), "SYSTOLE_VERIFY=0"};
  child_.emplace(Child::Setup{Words{compilers.program()} + job.arguments, log_, {}, environment, input, ends[1]});
}

Program::~Program() { close(socket_); }

// If the program has ended, hear() finds that out.
void Program::tell(const std::string &verb, const Candidate &candidate) const {
  const std::string line = verb + " " + candidate.module + " " + std::to_string(candidate.launcher) + "\n";
  send(socket_, line.data(), line.size(), MSG_NOSIGNAL);
}

std::optional<std::string> Program::hear(double deadline) {
  for (bool isOpen = true; heard_.find('\n') == std::string::npos;) {
    idle_();
    const bool hasEnded = child_->outcome().has_value(), isLate = now() > deadline;
    pollfd readable = {isOpen ? socket_ : -1, POLLIN, 0};
    if (poll(&readable, 1, hasEnded || isLate ? 0 : kPauseMilliseconds) > 0) {
      char bytes[4096];
      const ssize_t count = read(socket_, bytes, sizeof bytes);
      heard_.append(bytes, std::max<ssize_t>(count, 0));
      isOpen = count > 0;
    } else if (hasEnded || isLate) {
      return std::nullopt;
    }
  }
  std::string line = heard_.substr(0, heard_.find('\n'));
  heard_.erase(0, line.size() + 1);
  return line;
}

void Program::reportEnd(const std::optional<std::string> &lastWords) {
  if (llvm::StringRef why = lastWords ? *lastWords : llvm::StringRef(); why.consume_front("failed "))
    throw TrialFailed(Failure::Crash, why.str());
  const std::string outcome = child_->outcome().value_or("");
  throw TrialFailed(Failure::Crash,
                    "the program ended" + (outcome.empty() ? "" : " (" + outcome + ")") + endOfLog(log_));
}

std::optional<std::string> Program::nextCall(double deadline) {
  const std::optional<std::string> line = now() > deadline ? std::nullopt : hear(deadline);
  if (line && line->starts_with("call "))
    return line->substr(std::strlen("call "));
  if (line || !child_->outcome().value_or("").empty())
    reportEnd(line);
  return std::nullopt;
}

Program::Call Program::run(const Candidate &candidate) {
  tell("run", candidate);
  const std::optional<std::string> line = hear(kNever);
  Call call;
  llvm::StringRef rest = line ? *line : llvm::StringRef();
  if (!rest.consume_front("ran ") || rest.consumeInteger(10, call.workload.bytes) || !rest.consume_front(" ") ||
      rest.consumeInteger(10, call.workload.launches))
    reportEnd(line);
  call.gpu = rest.trim();
  return call;
}

double Program::runDry(const Candidate &candidate, bool checks, double deadline) {
  tell(checks ? "check" : "time", candidate);
  const std::optional<std::string> line = hear(deadline);
  if (!line && !child_->outcome())
    throw TrialFailed(Failure::Hang, "it did not finish in time");
  llvm::StringRef rest = line ? *line : llvm::StringRef();
  if (rest.consume_front("wrong "))
    throw TrialFailed(Failure::Wrong, rest.str());
  std::int64_t nanoseconds = 0;
  if (!rest.consume_front("took ") || rest.getAsInteger(10, nanoseconds))
    reportEnd(line);
  return 1e-9 * static_cast<double>(std::max<std::int64_t>(nanoseconds, 1));
}

} // namespace systole::tune

// Running other programs.
#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace systole::cc {

using Words = std::vector<std::string>;

inline Words &operator+=(Words &words, const Words &more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

inline Words operator+(Words words, const Words &more) {
  words += more;
  return words;
}

/// Ends the build with this message.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Ends the build with the status of a program that has already said why.
struct ProgramFailed : std::exception {
  explicit ProgramFailed(int status) : status(status) {}
  int status;
};

class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  const std::string &path() const { return path_; }

private:
  std::string path_;
};

/// Runs a command, whose first word is a path or a name on the PATH, and throws unless it succeeds.
void run(const Words &command);

using Job = std::function<void()>;
/// So many at a time; by default, one for each core. Like gcc, it goes on after a failure. It then throws the first.
void runAll(const std::vector<Job> &jobs, unsigned atOnce = 0);

/// What a command prints, as output or as errors, and whether it succeeds. Its first word is a path.
struct Outcome {
  std::string text;
  bool succeeded;
};
Outcome outcomeOf(const Words &command);

} // namespace systole::cc

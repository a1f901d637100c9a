#pragma once

#include "systole/Driver/Dump.h"
#include "systole/Frontend/Frontend.h"
#include "systole/Report/Report.h"
#include "systole/Schedule/Schedule.h"
#include "systole/Tuning/TuningFile.h"

namespace systole {

struct Options {
  Target target = h100();
  Requests requests; // from flags; a clause wins
  Tuning tuning;
  std::vector<TuningEntry> tuned; // for one GPU; clauses and flags win
  bool listsCandidates = false;   // for systole-tune; the kernels' file then holds only stubs, in plain C++
  std::set<Dump> dumps;
  bool mapsLines = false; // of the kernels to the user's source, for profilers
};

struct Translation {
  HostFile host;
  std::string kernels, dumps;
  std::vector<Program> programs; // that `kernels` is printed from
  Report report;
  std::map<std::string, std::string> candidates; // texts, by file name
};

/// Gives nothing if an error was reported.
std::optional<Translation> translate(const SourceFile &source, const Options &options);

} // namespace systole

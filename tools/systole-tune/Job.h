// The folder that `generate` writes and `measure` reads. It may be moved to a machine that has only CUDA.
//
//   systole-tune    a copy of this tool
//   job.json        how to link the program, and its arguments
//   program/        the user's objects, with stubs for launchers
//   candidates/     NAME.json for each region, and their modules
//   include/, lib/  the runtime: its sources or, with --emulate, the emulator's archives
//   build-*/        what `measure` has compiled, for each architecture
#pragma once

#include "systole-cc/CommandLine.h"
#include "systole/Tuning/Space.h"

namespace systole::tune {

using cc::Error;
using cc::Words;
using cc::operator+;  // NOLINT(misc-unused-using-decls)
using cc::operator+=; // NOLINT(misc-unused-using-decls)

struct Job {
  std::string folder; // absolute; the paths in the words are relative to it
  bool emulate = false;
  std::optional<std::string> cudaArchitecture = {};
  Words kernelFlags = {}, linkWords = {}, arguments = {};
  std::vector<Space> spaces = {};

  /// `self` is this tool, in its installation. An earlier job in the folder is replaced.
  static void generate(const std::string &folder, const Words &compileLine, const Words &arguments,
                       const std::string &self);
  static Job read(const std::string &folder);
};

/// The paths in a folder that end like this, sorted.
Words filesIn(const std::string &folder, std::string_view ending);

} // namespace systole::tune

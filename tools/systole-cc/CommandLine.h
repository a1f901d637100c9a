// A gcc command line, with Systole's own options among its words.
#pragma once

#include "Process.h"

#include <cstdint>
#include <optional>

namespace systole::cc {

enum class Language : std::uint8_t { C, Cxx, Cuda, Assembly, CHeader, CxxHeader };

inline bool isCxx(Language language) {
  return language == Language::Cxx || language == Language::Cuda || language == Language::CxxHeader;
}

/// A file, or a flag together with its value.
struct Argument {
  enum Kind : std::uint8_t { Flag, Source, LinkerInput };

  Kind kind;
  Words words;
  Language language = Language::C; // of a Source
  Words named = {};                // the -x that gives it

  const std::string &spelling() const { return words.front(); }
};

struct CommandLine {
  // Inspect is -E and the like, which make no code. Query is a question to the host compiler, such as -dumpversion.
  enum Goal : std::uint8_t { Link, Compile, Assemble, Inspect, Query, Help, Version };

  Goal goal = Link;
  bool emulate = false;
  std::optional<std::string> cudaArchitecture;
  std::optional<std::string> output;
  std::optional<std::string> keptKernels; // the folder that gets a copy of each generated .cu file
  std::optional<std::string> candidates;  // the folder that gets them, when systole-tune builds the program
  Words translatorOptions;
  Words otherSources;                    // that --sources names
  std::vector<Argument> dependencyFlags; // -MD, -MF and their kin
  std::vector<Argument> arguments;       // all the rest, in order, which matters to the linker
};

/// Throws if the words make no sense.
CommandLine parseCommandLine(const Words &unexpanded);

extern const char *const kUsage;

} // namespace systole::cc

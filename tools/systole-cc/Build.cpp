#include "Build.h"

#include "Flags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <llvm/Support/WithColor.h>

#include <fstream>
#include <list>

namespace systole::cc {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

std::string folderOf(const Argument &source) {
  return path::has_parent_path(source.spelling()) ? path::parent_path(source.spelling()).str() : ".";
}

std::string contentsOf(const std::string &file) {
  const auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(file);
  if (!buffer)
    throw Error("cannot read '" + file + "': " + buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

void append(const std::string &file, const std::string &text) {
  if (!(std::ofstream(file, std::ios::app) << text << std::flush))
    throw Error("cannot write '" + file + "'");
}

void copy(const std::string &file, const std::string &to) {
  if (const std::error_code error = fs::copy_file(file, to))
    throw Error("cannot write '" + to + "': " + error.message());
}

/// The standard input can be read only once.
Argument asFile(Argument source, const TemporaryFolder &folder) {
  if (source.spelling() == "-") {
    source.words = {folder.path() + (isCxx(source.language) ? "/stdin.cpp" : "/stdin.c")};
    append(source.spelling(), contentsOf("-"));
  }
  return source;
}

bool isHeader(const Argument &source) {
  return source.language == Language::CHeader || source.language == Language::CxxHeader;
}

std::string stemOf(const Argument &source) { return path::stem(source.spelling()).str(); }

class Builder {
public:
  Builder(const CommandLine &line, const Toolchain &tools) : line_(line), tools_(tools) {}

  /// The preprocessor and the syntax check see the user's own file.
  void inspect(const Argument &source) const {
    Words command = hostCommand(source.language);
    for (const Argument &flag : line_.dependencyFlags)
      command += flag.words;
    if (line_.output)
      command += {"-o", *line_.output};
    run(command + source.named + source.words);
  }

  void compileToObject(const Argument &given) const {
    const TemporaryFolder folder;
    const Argument source = asFile(given, folder);
    const bool assembles = line_.goal == CommandLine::Assemble;
    const std::string object =
        line_.output.value_or(isHeader(given) ? given.spelling() + ".gch" : stemOf(given) + (assembles ? ".s" : ".o"));
    const bool isTranslated = translate(source, folder);
    if (!isTranslated) {
      compileHost(source, source.spelling(), {}, object);
    } else if (assembles) {
      llvm::WithColor::warning(llvm::errs(), "systole-cc")
          << "'" << object << "' holds the host code alone; use -c for the kernels too\n";
      compileHostFile(source, folder, object);
    } else {
      // Under its own name first, after which the compiler calls its coverage notes and the like.
      const std::string kernels = compileKernels(source, folder), host = folder.path() + "/host.o";
      compileHostFile(source, folder, object);
      copy(object, host);
      run({tools_.cxx, "-r", "-nostdlib", "-o", object, host, kernels});
    }
    writeDependencies(source, object, isTranslated);
  }

  void compileAll(const std::function<void(const std::vector<Argument> &)> &link) const {
    std::list<TemporaryFolder> folders; // one for each source, since their names may be equal
    std::list<std::pair<Argument, Words>> compiled;
    std::vector<Job> jobs;
    for (const Argument &argument : line_.arguments)
      if (argument.kind == Argument::Source) {
        auto &own = compiled.emplace_back(asFile(argument, folders.emplace_back()), Words{});
        jobs.emplace_back([this, &own, &folder = folders.back()] { own.second = compileForLink(own.first, folder); });
      }
    runAll(jobs);

    std::vector<Argument> inputs;
    for (auto next = compiled.begin(); const Argument &argument : line_.arguments)
      if (argument.kind == Argument::Source) {
        const auto &[source, objects] = *next++;
        for (const std::string &object : objects)
          inputs.push_back({Argument::LinkerInput, {object}});
        writeDependencies(source, line_.output.value_or(stemOf(argument) + ".o"), objects.size() > 1);
      } else if (argument.kind == Argument::LinkerInput || mattersToLinker(argument)) {
        inputs.push_back(argument);
      }
    link(inputs);
  }

  void link(const std::vector<Argument> &inputs) const {
    Words command{tools_.cxx, "-o", line_.output.value_or("a.out")};
    for (const Argument &input : inputs)
      command += input.words;
    // A partial link leaves the runtime to the final one.
    run(llvm::is_contained(command, "-r") ? command : command + tools_.libraries);
  }

private:
  /// Lets a C or C++ compiler read a source, with the same view for the translator as for the host compiler.
  Words environmentFlags(Language language) const {
    if (language == Language::Cuda)
      return tools_.includeFlags + Words{"-x", "c++", "-include", "cuda_runtime.h"};
    return tools_.includeFlags + (line_.emulate ? Words{"-DSYSTOLE_HOST_ONLY"} : Words{});
  }

  Words hostCommand(Language language, const Words &firstFlags = {}) const {
    return Words{isCxx(language) ? tools_.cxx : tools_.cc, "-DSYSTOLE_ENABLED"} + firstFlags +
           hostFlags(line_, language) + environmentFlags(language);
  }

  Words nvccCommand() const { return tools_.nvcc + architecturesFor(tools_, line_).flags + tools_.includeFlags; }

  static std::string kernelsFile(const Argument &source, const TemporaryFolder &folder) {
    return folder.path() + "/" + stemOf(source) + ".kernels.cu";
  }

  /// Asks the host compiler, so that a file with no pragma never meets Clang, and may use any of gcc's extensions.
  bool hasPragma(const Argument &source, const TemporaryFolder &folder) const {
    const std::string preprocessed = folder.path() + "/preprocessed";
    run(hostCommand(source.language) + Words{"-E", "-w", "-o", preprocessed} + source.named + source.words);
    const std::string text = contentsOf(preprocessed);
    return llvm::any_of(llvm::split(text, '\n'), [](llvm::StringRef line) {
      line = line.ltrim();
      return line.consume_front("#pragma ") &&
             llvm::is_contained({"systole", "scop", "endscop"}, llvm::getToken(line).first);
    });
  }

  /// Those that --sources names, and those of this command in the same language.
  Words othersOf(const Argument &source) const {
    Words others = line_.otherSources;
    for (const Argument &other : line_.arguments)
      if (line_.goal == CommandLine::Link && other.kind == Argument::Source && other.language == source.language &&
          other.named == source.named && other.spelling() != "-" && other.spelling().find(',') == std::string::npos)
        others += other.words;
    std::erase(others, source.spelling());
    return others;
  }

  /// False if the source has no pragma, and no function that another file's region needs split.
  bool translate(const Argument &source, const TemporaryFolder &folder) const {
    const bool isCuda = source.language == Language::Cuda; // which the host compiler does not see as nvcc does
    if (source.language == Language::Assembly || isHeader(source))
      return false;
    const bool isMarked = !isCuda && hasPragma(source, folder);
    if (!isCuda && !isMarked && othersOf(source).empty())
      return false;
    Words command = Words{tools_.translator, source.spelling(),   "-o",
                          folder.path(),     "--allow-no-region", "--include-base=" + folderOf(source)} +
                    line_.translatorOptions;
    for (const std::string &other : othersOf(source))
      command += {"--sources=" + other};
    if (!isCuda && !isMarked)
      command += {"--no-pragma"};
    const auto namesGpu = [](llvm::StringRef option) { return option.starts_with("--gpu="); };
    if (llvm::none_of(line_.translatorOptions, namesGpu) && (line_.cudaArchitecture || !line_.emulate))
      command += {"--gpu=" + architecturesFor(tools_, line_).gpus};
    if (line_.candidates)
      command += {"--candidates=" + *line_.candidates};
    command += Words{"--host-compiler=" + hostCommand(source.language).front(), "--"} +
               hostFlags(line_, source.language) + source.named;
    if (isCuda && !line_.emulate)
      command += tools_.includeFlags +
                 Words{"--cuda-path=" + tools_.cudaRoot, "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"};
    else
      command += environmentFlags(source.language);
    run(command);
    const bool translated = fs::exists(kernelsFile(source, folder));
    if (!translated && isMarked)
      throw Error("the pragmas in '" + source.spelling() + "' are hidden from Clang, which translates them; " +
                  "take them out of any #if that tests the compiler or its version");
    if (translated && line_.keptKernels)
      copy(kernelsFile(source, folder), *line_.keptKernels + "/" + stemOf(source) + ".kernels.cu");
    return translated;
  }

  void compileHost(const Argument &source, const std::string &file, const Words &firstFlags, const std::string &object,
                   const Words &lastFlags = {}) const {
    const Words files{line_.goal == CommandLine::Assemble ? "-S" : "-c", file, "-o", object};
    if (source.language == Language::Cuda && !line_.emulate)
      run(nvccCommand() + Words{"-DSYSTOLE_ENABLED", "-x", "cu"} + throughNvcc(firstFlags) + nvccHostFlags(line_) +
          throughNvcc(lastFlags) + files);
    else
      run(hostCommand(source.language, firstFlags) + lastFlags + source.named + files);
  }

  /// The same command must give the same object, whatever the temporary folder is called.
  static Words hidingFolder(const TemporaryFolder &folder) { return {"-ffile-prefix-map=" + folder.path() + "=."}; }

  std::string compileKernels(const Argument &source, const TemporaryFolder &folder) const {
    std::string object = folder.path() + "/kernels.o";
    const Words files{"-c", kernelsFile(source, folder), "-o", object};
    const Words maps = prefixMaps(line_) + hidingFolder(folder);
    if (line_.candidates) // The file holds only stubs.
      run(Words{tools_.cxx, "-x", "c++", "-fPIC"} + files);
    else if (line_.emulate)
      run(Words{tools_.cxx} + tools_.includeFlags + kernelFlags(line_) + maps + files);
    else // The files that nvcc does not keep have its process's number in their names, which the object records.
      run(nvccCommand() + kernelFlags(line_) + throughNvcc(maps) + Words{"--keep", "--keep-dir", folder.path()} +
          files);
    return object;
  }

  void compileHostFile(const Argument &source, const TemporaryFolder &folder, const std::string &object) const {
    Words firstFlags{"-iquote", folderOf(source)};
    // The original loop is the fallback, and must keep the kernels' promise.
    if (llvm::is_contained(line_.translatorOptions, "--fp=strict"))
      firstFlags.emplace_back("-ffp-contract=off");
    // A partial link cannot join the compiler's own form with the kernels' machine code.
    compileHost(source, folder.path() + "/" + stemOf(source) + ".systole" + path::extension(source.spelling()).str(),
                firstFlags, object,
                hidingFolder(folder) + (line_.goal == CommandLine::Compile ? Words{"-fno-lto"} : Words{}));
  }

  Words compileForLink(const Argument &source, const TemporaryFolder &folder) const {
    const std::string object = folder.path() + "/host.o";
    if (!translate(source, folder)) {
      compileHost(source, source.spelling(), {}, object);
      return {object};
    }
    compileHostFile(source, folder, object);
    return {object, compileKernels(source, folder)};
  }

  /// A pass of its own over the original: the compiler's rule would name the temporary host file.
  void writeDependencies(const Argument &source, const std::string &target, bool isTranslated) const {
    const Words flags = dependencyFlags(line_, target);
    if (flags.empty())
      return;
    run(hostCommand(source.language) + flags + source.named + source.words);
    // The kernels hold code from the other sources, so the target depends on all that those do.
    const auto option =
        llvm::find_if(llvm::reverse(flags), [](llvm::StringRef word) { return word.starts_with("-MF"); });
    const std::string file = *option == "-MF" ? *std::prev(option) : option->substr(3);
    const TemporaryFolder folder;
    for (const std::string &other : isTranslated ? othersOf(source) : Words{}) {
      run(hostCommand(source.language) + flags + Words{"-MF", folder.path() + "/rule"} + source.named + Words{other});
      append(file, contentsOf(folder.path() + "/rule"));
    }
  }

  const CommandLine &line_;
  const Toolchain &tools_;
};

} // namespace

void compileProgram(const CommandLine &line, const Toolchain &tools,
                    const std::function<void(const std::vector<Argument> &)> &link) {
  Builder(line, tools).compileAll(link);
}

void build(const CommandLine &line, const Toolchain &tools) {
  if (line.goal == CommandLine::Query)
    return run(Words{tools.cc} + allFlags(line));
  const Builder builder(line, tools);
  const auto isLinked = [](const Argument &argument) {
    return argument.kind == Argument::LinkerInput || (argument.kind == Argument::Source && !isHeader(argument));
  };
  if (line.goal == CommandLine::Link && llvm::any_of(line.arguments, isLinked))
    return builder.compileAll(std::bind_front(&Builder::link, &builder));
  std::vector<Job> jobs;
  for (const Argument &argument : line.arguments)
    if (argument.kind == Argument::Source)
      jobs.emplace_back(
          [&] { line.goal == CommandLine::Inspect ? builder.inspect(argument) : builder.compileToObject(argument); });
  runAll(jobs, /*atOnce=*/1); // They may share the standard output, or an object's name.
}

} // namespace systole::cc

#include "Build.h"

#include "Flags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <list>

namespace systole::cc {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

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
    run(command + source.words);
  }

  void compileToObject(const Argument &source) const {
    const std::string object = line_.output.value_or(stemOf(source) + ".o");
    const TemporaryFolder folder;
    if (translate(source, folder))
      run(Words{tools_.cxx, "-r", "-nostdlib", "-o", object} + compileTranslation(source, folder));
    else
      compileHost(source.language, source.spelling(), {}, object);
    writeDependencies(source, object);
  }

  void compileAll(const std::function<void(const std::vector<Argument> &)> &link) const {
    std::list<TemporaryFolder> folders; // one for each source, since their names may be equal
    std::vector<Argument> inputs;
    for (const Argument &argument : line_.arguments) {
      if (argument.kind == Argument::Source) {
        for (const std::string &object : compileForLink(argument, folders.emplace_back()))
          inputs.push_back({Argument::LinkerInput, {object}});
        writeDependencies(argument, line_.output.value_or(stemOf(argument) + ".o"));
      } else if (argument.kind == Argument::LinkerInput || mattersToLinker(argument)) {
        inputs.push_back(argument);
      }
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
    const bool cxx = language == Language::Cxx || language == Language::Cuda;
    return Words{cxx ? tools_.cxx : tools_.cc, "-DSYSTOLE_ENABLED"} + firstFlags + hostFlags(line_, language) +
           environmentFlags(language);
  }

  Words nvccCommand() const { return Words{tools_.nvcc} + architecturesFor(tools_, line_).flags + tools_.includeFlags; }

  static std::string kernelsFile(const Argument &source, const TemporaryFolder &folder) {
    return folder.path() + "/" + stemOf(source) + ".kernels.cu";
  }

  /// Asks the host compiler, so that a file with no pragma never meets Clang, and may use any of gcc's extensions.
  bool hasPragma(const Argument &source, const TemporaryFolder &folder) const {
    const std::string preprocessed = folder.path() + "/preprocessed";
    run(hostCommand(source.language) + Words{"-E", "-w", "-o", preprocessed} + source.words);
    const auto buffer = llvm::MemoryBuffer::getFile(preprocessed);
    if (!buffer)
      throw Error("cannot read '" + preprocessed + "': " + buffer.getError().message());
    return llvm::any_of(llvm::split((*buffer)->getBuffer(), '\n'), [](llvm::StringRef line) {
      line = line.ltrim();
      return line.consume_front("#pragma ") &&
             llvm::is_contained({"systole", "scop", "endscop"}, llvm::getToken(line).first);
    });
  }

  /// False if the source has no pragma.
  bool translate(const Argument &source, const TemporaryFolder &folder) const {
    const bool isCuda = source.language == Language::Cuda; // which the host compiler does not see as nvcc does
    if (source.language == Language::Assembly || (!isCuda && !hasPragma(source, folder)))
      return false;
    Words command =
        Words{tools_.translator, source.spelling(), "-o", folder.path(), "--allow-no-region"} + line_.translatorOptions;
    const auto namesGpu = [](llvm::StringRef option) { return option.starts_with("--gpu="); };
    if (llvm::none_of(line_.translatorOptions, namesGpu) && (line_.cudaArchitecture || !line_.emulate))
      command += {"--gpu=" + architecturesFor(tools_, line_).gpus};
    if (line_.candidates)
      command += {"--candidates=" + *line_.candidates};
    command +=
        Words{"--host-compiler=" + hostCommand(source.language).front(), "--"} + hostFlags(line_, source.language);
    if (isCuda && !line_.emulate)
      command += tools_.includeFlags +
                 Words{"--cuda-path=" + tools_.cudaRoot, "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"};
    else
      command += environmentFlags(source.language);
    run(command);
    const bool translated = fs::exists(kernelsFile(source, folder));
    if (!translated && !isCuda)
      throw Error("the pragmas in '" + source.spelling() + "' are hidden from Clang, which translates them; " +
                  "take them out of any #if that tests the compiler or its version");
    if (translated && line_.keptKernels)
      keep(kernelsFile(source, folder), *line_.keptKernels);
    return translated;
  }

  static void keep(const std::string &file, const std::string &folder) {
    const std::string copy = folder + "/" + path::filename(file).str();
    if (const std::error_code error = fs::copy_file(file, copy))
      throw Error("cannot write '" + copy + "': " + error.message());
  }

  void compileHost(Language language, const std::string &file, const Words &firstFlags,
                   const std::string &object) const {
    const Words files{"-c", file, "-o", object};
    if (language == Language::Cuda && !line_.emulate)
      run(nvccCommand() + Words{"-DSYSTOLE_ENABLED"} + throughNvcc(firstFlags) + nvccHostFlags(line_) + files);
    else
      run(hostCommand(language, firstFlags) + files);
  }

  void compileKernels(const std::string &file, const std::string &object) const {
    const Words files{"-c", file, "-o", object};
    if (line_.candidates) // The file holds only stubs.
      run(Words{tools_.cxx, "-x", "c++", "-fPIC"} + files);
    else
      run((line_.emulate ? Words{tools_.cxx} + tools_.includeFlags : nvccCommand()) + kernelFlags(line_) + files);
  }

  /// Returns the objects of the host file and the kernels.
  Words compileTranslation(const Argument &source, const TemporaryFolder &folder) const {
    const std::string &original = source.spelling();
    const std::string hostFile = folder.path() + "/" + stemOf(source) + ".systole" + path::extension(original).str();
    const std::string hostObject = folder.path() + "/host.o", kernelsObject = folder.path() + "/kernels.o";

    Words firstFlags{"-iquote", path::has_parent_path(original) ? path::parent_path(original).str() : "."};
    // The original loop is the fallback, and must keep the kernels' promise.
    if (llvm::is_contained(line_.translatorOptions, "--fp=strict"))
      firstFlags.emplace_back("-ffp-contract=off");
    compileHost(source.language, hostFile, firstFlags, hostObject);
    compileKernels(kernelsFile(source, folder), kernelsObject);
    return {hostObject, kernelsObject};
  }

  Words compileForLink(const Argument &source, const TemporaryFolder &folder) const {
    if (translate(source, folder))
      return compileTranslation(source, folder);
    const std::string object = folder.path() + "/" + stemOf(source) + ".o";
    compileHost(source.language, source.spelling(), {}, object);
    return {object};
  }

  /// A pass of its own over the original: the compiler's rule would name the temporary host file.
  void writeDependencies(const Argument &source, const std::string &target) const {
    if (const Words flags = dependencyFlags(line_, target); !flags.empty())
      run(hostCommand(source.language) + flags + source.words);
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
    return run(Words{tools.cc} + hostFlags(line, Language::C));
  const Builder builder(line, tools);
  if (line.goal == CommandLine::Link)
    return builder.compileAll(std::bind_front(&Builder::link, &builder));
  for (const Argument &argument : line.arguments) {
    if (argument.kind != Argument::Source)
      continue;
    if (line.goal == CommandLine::Compile)
      builder.compileToObject(argument);
    else
      builder.inspect(argument);
  }
}

} // namespace systole::cc

#include "Job.h"

#include "systole-cc/Build.h"
#include "systole-cc/Flags.h"
#include "systole/Tuning/Json.h"

#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

#include <filesystem>

namespace systole::tune {
namespace {

namespace fs = std::filesystem;

constexpr const char *kManifest = "/job.json";

cc::CommandLine commandLineOf(const Words &words) {
  cc::CommandLine line = cc::parseCommandLine(words);
  if (line.goal != cc::CommandLine::Link || llvm::is_contained(words, "-shared") || llvm::is_contained(words, "-r"))
    throw Error("the compile line must build a whole program, which the tuner can run");
  if (llvm::is_contained(words, "-static"))
    throw Error("a program that is linked with -static cannot load candidates; leave the flag out for tuning");
  if (llvm::any_of(line.translatorOptions, [](llvm::StringRef option) { return option.starts_with("--tuning"); }))
    throw Error("--tuning is an option of systole-tune itself; put it before the first --");
  if (!llvm::Regex("^(native|sm_[0-9]+[a-z]?)$").match(line.cudaArchitecture.value_or("native")))
    throw Error("for tuning, --cuda-arch takes one architecture, such as sm_90a");
  line.dependencyFlags.clear();
  return line;
}

void startFolder(const std::string &folder) {
  if (fs::exists(folder + kManifest) && fs::exists(folder + "/candidates"))
    for (const std::string &path : filesIn(folder, "")) {
      const std::string name = fs::path(path).filename();
      if (llvm::is_contained({"program", "candidates", "include", "lib", "systole-tune"}, name) ||
          (name.starts_with("build-") && fs::is_directory(path)))
        fs::remove_all(path);
    }
  else if (fs::exists(folder) && !fs::is_empty(folder))
    throw Error("'" + folder + "' is neither empty nor a folder that systole-tune has generated");
  for (const char *part : {"/program", "/candidates", "/include", "/lib/systole"})
    fs::create_directories(folder + part);
  replaceText(folder + kManifest, "{}\n");
}

void copyRuntime(const std::string &prefix, const std::string &folder, bool emulate) {
  const Words parts =
      emulate ? Words{"/include/systole-emulator", "/lib/libsystole_emulator.a", "/lib/libsystole_boost_context.a"}
              : Words{"/lib/systole/runtime"};
  for (const std::string &part : parts + Words{"/include/systole"})
    fs::copy(prefix + part, folder + part, fs::copy_options::recursive);
}

/// Objects and archives travel with the folder. Shared libraries must be where they are here.
Words linkWordsFor(const std::vector<cc::Argument> &inputs, const std::string &folder) {
  Words words;
  for (const cc::Argument &input : inputs) {
    const std::string &spelling = input.spelling(), extension = fs::path(spelling).extension();
    if (spelling.starts_with("-L")) {
      words.push_back("-L" + fs::absolute(spelling == "-L" ? input.words.back() : spelling.substr(2)).string());
    } else if (spelling.starts_with('-')) {
      words += input.words;
    } else if (extension == ".o" || extension == ".a") {
      words.push_back("program/" + std::to_string(words.size()) + extension);
      fs::copy_file(spelling, folder + "/" + words.back());
    } else {
      words.push_back(fs::absolute(spelling));
    }
  }
  return words;
}

llvm::json::Array arrayOf(const Words &words) {
  for (const std::string &word : words)
    if (!llvm::json::isUTF8(word))
      throw Error("'" + word + "' is not in UTF-8, so the folder cannot record it");
  return llvm::json::Array(words);
}

} // namespace

Words filesIn(const std::string &folder, std::string_view ending) {
  Words paths;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    if (entry.path().string().ends_with(ending))
      paths.push_back(entry.path());
  llvm::sort(paths);
  return paths;
}

void Job::generate(const std::string &folder, const Words &compileLine, const Words &arguments,
                   const std::string &self) {
  cc::CommandLine line = commandLineOf(compileLine);
  const std::string prefix = cc::prefixOf(self);
  cc::Toolchain tools = cc::hostToolchain(prefix, line.emulate);
  if (!fs::exists(tools.translator))
    throw Error("this copy of systole-tune can only measure; generate with the one that is installed beside systole");
  // Only the user's own CUDA needs the toolkit here.
  const auto isCuda = [](const cc::Argument &argument) { return argument.language == cc::Language::Cuda; };
  if (!line.emulate && (llvm::any_of(line.arguments, isCuda) || llvm::sys::findProgramByName("nvcc")))
    cc::addCuda(tools);

  llvm::json::Object manifest{{"systole", SYSTOLE_VERSION},
                              {"target", line.emulate ? "emulator" : line.cudaArchitecture.value_or("native")},
                              {"kernelFlags", arrayOf(cc::kernelFlags(line))},
                              {"arguments", arrayOf(arguments)}};
  startFolder(folder);
  line.candidates = folder + "/candidates";
  cc::compileProgram(line, tools,
                     [&](const auto &inputs) { manifest["link"] = arrayOf(linkWordsFor(inputs, folder)); });
  if (fs::is_empty(*line.candidates))
    throw Error("none of the sources has a region; name those with #pragma systole, and not their objects");
  copyRuntime(prefix, folder, line.emulate);
  fs::copy_file(self, folder + "/systole-tune");
  replaceText(folder + kManifest, llvm::formatv("{0:2}\n", llvm::json::Value(std::move(manifest))));
}

Job Job::read(const std::string &folder) {
  Job job = {fs::absolute(folder)};
  try {
    const llvm::json::Value root = parseJson(readText(folder + kManifest));
    const JsonView view(root);
    if (view["systole"].text() != SYSTOLE_VERSION)
      throw Error("it is from another version; run the systole-tune that is in it");
    const std::string target = view["target"].text();
    job.emulate = target == "emulator";
    if (!job.emulate && target != "native")
      job.cudaArchitecture = target;
    job.kernelFlags = view["kernelFlags"].texts();
    job.linkWords = view["link"].texts();
    job.arguments = view["arguments"].texts();
  } catch (const std::runtime_error &error) {
    throw Error("'" + folder + "' is not a whole folder from systole-tune generate: " + error.what());
  }
  std::ranges::transform(filesIn(folder + "/candidates", ".json"), std::back_inserter(job.spaces), Space::read);
  return job;
}

} // namespace systole::tune

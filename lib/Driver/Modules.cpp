#include "Modules.h"

#include "Candidates.h"
#include "Pipeline.h"
#include "systole/IR/Text.h"
#include "systole/Kernel/Emit.h"
#include "systole/Tuning/Space.h"

#include <fmt/format.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

namespace systole {
namespace {

constexpr size_t kLongestName = 80; // Files are named after it.

/// Comments tell of numbers that only the launcher has, such as a tile's rows.
std::string codeOf(Program program, bool withLauncher) {
  for (Function &function : program.functions)
    function.comment.clear();
  if (!withLauncher)
    program.launcher = {};
  return symbolOf(program);
}

class ModuleWriter {
public:
  explicit ModuleWriter(Space &space) : space_(space) {}

  void add(const Setting &setting, double predicted, const std::vector<Variant> &variants) {
    Dumper noDumps;
    Lowered lowered = lowerRegion(variants, noDumps);
    if (!seen_.insert(codeOf(lowered.program, true)).second)
      return;
    fp_ = variants.back().plan.fp;
    std::string kernels = codeOf(lowered.program, false);
    for (const Variant &variant : variants) // A launcher instantiates the kernel for each depth.
      forEachFusion(variant.plan.commands,
                    [&](const Fusion &fusion) { kernels += fmt::format(" {}", fusion.depths[0]); });
    const auto [entry, isNew] = modules_.try_emplace(kernels, lowered.program);
    Program &module = entry->second;
    if (isNew) {
      module.name = module.name.substr(0, kLongestName);
      module.launcher.parameters = {{"int", "launcher"}, {"void **", "arguments"}};
      module.launcher.body = {Leave{"return", "0"}};
    }
    const int launcher = static_cast<int>(module.launcher.body.size()) - 1;
    Function &function = module.functions.emplace_back(std::move(lowered.program.launcher));
    function.comment = {toString(setting)};
    function.head = "static int";
    function.name = fmt::format("systole_launcher_{}", launcher);
    std::vector<Code> arguments;
    for (size_t i = 0; i < lowered.arguments.size(); ++i) {
      const std::string &type = function.parameters[i].type;
      arguments.emplace_back(
          fmt::format("*static_cast<{} *>(arguments[{}])", type, placeOf(lowered.arguments[i], type)));
    }
    module.launcher.body.insert(
        module.launcher.body.end() - 1,
        onlyIf(infix("launcher", "==", number(launcher)), Leave{"return", Code(function.name).with(arguments)}));
    space_.candidates.push_back({setting, predicted, kernels, launcher});
  }

  Launcher finish(const std::string &source, Translation &translation) {
    std::map<std::string, std::string> symbols;
    for (const auto &[kernels, module] : modules_) {
      symbols[kernels] = symbolOf(module);
      translation.candidates[symbols[kernels] + ".cu"] = emit({module}, source, false);
    }
    for (Candidate &candidate : space_.candidates)
      candidate.module = symbols.at(candidate.module);
    translation.candidates[space_.name + ".json"] = space_.toString();

    std::vector<std::string> parameters;
    std::string addresses;
    for (size_t i = 0; i < types_.size(); ++i) {
      parameters.push_back(fmt::format("{} a{}", types_[i], i));
      addresses += fmt::format("&a{}, ", i);
    }
    if (translation.kernels.empty())
      translation.kernels = "#include <stdint.h>\nextern \"C\" int systole_serve_trials(const char *, void **);\n";
    translation.kernels += fmt::format("extern \"C\" __attribute__((weak)) int systole_tuned_{0}({1}) {{\n"
                                       "  void *arguments[] = {{{2}nullptr}};\n"
                                       "  return systole_serve_trials(\"{0}\", arguments);\n}}\n",
                                       space_.name, fmt::join(parameters, ", "), addresses);
    return {"systole_tuned_" + space_.name, arguments_, fp_};
  }

private:
  /// The stub takes whatever any candidate does.
  size_t placeOf(Expr argument, const std::string &type) {
    const auto isSame = [&](Expr other) { return other->text == argument->text && other.type() == argument.type(); };
    const size_t place = std::ranges::find_if(arguments_, isSame) - arguments_.begin();
    if (place == arguments_.size()) {
      arguments_.push_back(argument);
      types_.push_back(type);
    }
    return place;
  }

  Space &space_;
  std::set<std::string> seen_;
  std::map<std::string, Program> modules_; // by their kernels' code
  std::vector<Expr> arguments_;
  std::vector<std::string> types_;
  FpMode fp_ = FpMode::Contract;
};

} // namespace

Launcher writeModules(const Region &region, const RegionKey &key, const Options &options, Translation &translation) {
  const std::uint64_t hash = llvm::xxh3_64bits(key.file + "/" + key.function + "/" + key.loop);
  Space space = {fmt::format("{}_{:016x}", identifierFrom(region.function).substr(0, kLongestName), hash),
                 fmt::format("{}:{}: {}", key.file, region.site.line, key.function),
                 key,
                 {},
                 {}};
  ModuleWriter writer(space);
  space.modelChoice =
      listCandidates(region, options.target, options.tuning, std::bind_front(&ModuleWriter::add, &writer));
  return writer.finish(region.file, translation);
}

} // namespace systole

#include "systole/Tuning/TuningFile.h"

#include "systole/Tuning/Json.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>

#include <set>
#include <stdexcept>

namespace systole {
namespace {

constexpr int kFormat = 1;
constexpr llvm::StringRef kFormatKey = "systole-tuning";
constexpr std::array<llvm::StringRef, 4> kFailures = {"compile", "crash", "hang", "wrong"};
constexpr std::int64_t kMaxCount = std::int64_t{1} << 52;

auto placeOf(const TuningEntry &entry) {
  return std::tie(entry.region.file, entry.region.function, entry.region.number, entry.region.loop, entry.gpu);
}

Trial trialIn(const JsonView &view) {
  Trial trial = {view["setting"].setting(), view["predicted"].positive()};
  view.allowOnly({"setting", "predicted", view.has("failure") ? "failure" : "seconds"});
  if (!view.has("failure")) {
    trial.seconds = view["seconds"].positive();
    return trial;
  }
  const auto *failure = llvm::find(kFailures, view["failure"].text());
  if (failure == kFailures.end())
    view["failure"].reject("expected one of " + llvm::join(kFailures, ", "));
  trial.failure = static_cast<Failure>(failure - kFailures.begin());
  return trial;
}

TuningEntry entryIn(const JsonView &view) {
  view.allowOnly({"file", "function", "region", "loop", "gpu", "workload", "default", "pick", "trials"});
  const JsonView workload = view["workload"];
  workload.allowOnly({"bytes", "launches"});
  TuningEntry entry = {view.regionKey(),
                       view["gpu"].text(),
                       {workload["bytes"].integer(0, kMaxCount), workload["launches"].integer(0, kMaxCount)},
                       view["default"].setting()};
  if (view.has("pick")) {
    const JsonView pick = view["pick"];
    pick.allowOnly({"setting", "speedup", "trials"});
    entry.pick = {pick["setting"].setting(), pick["speedup"].positive(), pick["trials"].integer(0, kMaxCount)};
  }
  std::ranges::transform(view["trials"].items(), std::back_inserter(entry.trials), trialIn);
  return entry;
}

std::string literal(llvm::StringRef text) { return llvm::formatv("{0}", llvm::json::Value(text)); }
std::string literal(const Setting &setting) { return literal(toString(setting)); }
std::string literal(double number) { return llvm::formatv("{0}", llvm::format("%.4g", number)); }

std::string arrayOf(const std::vector<std::string> &items, const std::string &indent) {
  return items.empty() ? "[]" : "[\n" + indent + "  " + llvm::join(items, ",\n  " + indent) + "\n" + indent + "]";
}

/// One trial to a line, for the sake of diffs.
std::string textOf(const TuningEntry &entry) {
  std::vector<std::string> trials;
  trials.reserve(entry.trials.size());
  for (const Trial &trial : entry.trials)
    trials.push_back(llvm::formatv(R"({{"setting": {0}, "predicted": {1}, "{2}": {3}})", literal(trial.setting),
                                   literal(trial.predicted), trial.failure ? "failure" : "seconds",
                                   trial.failure ? literal(kFailures.at(static_cast<size_t>(*trial.failure)))
                                                 : literal(trial.seconds)));
  std::string text = "{";
  const auto add = [&](const std::string &key, const std::string &value) {
    text += (text.size() > 1 ? ",\n      \"" : "\n      \"") + key + "\": " + value;
  };
  add("file", literal(entry.region.file));
  add("function", literal(entry.region.function));
  add("region", std::to_string(entry.region.number));
  add("loop", literal(entry.region.loop));
  add("gpu", literal(entry.gpu));
  add("workload", llvm::formatv(R"({{"bytes": {0}, "launches": {1}})", entry.workload.bytes, entry.workload.launches));
  add("default", literal(entry.modelChoice));
  if (entry.pick)
    add("pick", llvm::formatv(R"({{"setting": {0}, "speedup": {1}, "trials": {2}})", literal(entry.pick->setting),
                              literal(entry.pick->speedup), entry.pick->trials));
  add("trials", arrayOf(trials, "      "));
  return text + "\n    }";
}

} // namespace

TuningFile TuningFile::parse(std::string_view text, const std::string &path) {
  std::int64_t format = 0;
  try {
    const llvm::json::Value root = parseJson(text);
    const JsonView view(root);
    if (format = view[kFormatKey].integer(1, kMaxCount); format <= kFormat) {
      view.allowOnly({kFormatKey, "entries"});
      TuningFile file;
      std::set<std::array<std::string, 4>> seen;
      for (const JsonView &item : view["entries"].items()) {
        const TuningEntry &entry = file.entries.emplace_back(entryIn(item));
        if (!seen.insert({entry.region.file, entry.region.function, entry.region.loop, entry.gpu}).second)
          item.reject("an earlier entry is for the same loop and GPU");
      }
      return file;
    }
  } catch (const std::runtime_error &error) {
    throw std::runtime_error(llvm::formatv(
        "the tuning file '{0}' is damaged: {1}; restore it, or delete it and tune again", path, error.what()));
  }
  throw std::runtime_error(
      llvm::formatv("the tuning file '{0}' has format {1}, and this Systole reads up to format {2}; use a newer one",
                    path, format, kFormat));
}

TuningFile TuningFile::read(const std::string &path) { return parse(readText(path), path); }

std::string TuningFile::toString() const {
  std::vector<const TuningEntry *> sorted;
  sorted.reserve(entries.size());
  for (const TuningEntry &entry : entries)
    sorted.push_back(&entry);
  llvm::sort(sorted, [](const TuningEntry *a, const TuningEntry *b) { return placeOf(*a) < placeOf(*b); });
  std::vector<std::string> items;
  std::ranges::transform(llvm::make_pointee_range(sorted), std::back_inserter(items), textOf);
  return llvm::formatv("{{\n  \"{0}\": {1},\n  \"entries\": {2}\n}\n", kFormatKey, kFormat, arrayOf(items, "  "));
}

const TuningEntry *TuningFile::find(const RegionKey &region, const std::string &gpu) const {
  const auto found =
      llvm::find_if(entries, [&](const TuningEntry &entry) { return entry.region.names(region) && entry.gpu == gpu; });
  return found == entries.end() ? nullptr : &*found;
}

void TuningFile::put(const TuningEntry &entry) {
  if (const TuningEntry *old = find(entry.region, entry.gpu))
    entries[old - entries.data()] = entry;
  else
    entries.push_back(entry);
}

std::vector<TuningEntry> TuningFile::entriesFor(const std::string &gpu, const std::string &path) const {
  std::set<std::string> all, matching;
  for (const TuningEntry &entry : entries)
    if (all.insert(entry.gpu); llvm::StringRef(entry.gpu).contains_insensitive(gpu))
      matching.insert(entry.gpu);
  if (all.contains(gpu))
    matching = {gpu};
  if (!all.empty() && matching.size() != 1)
    throw std::runtime_error(llvm::formatv("the tuning file '{0}' has entries for '{1}'; name one of them with "
                                           "--tuning-gpu=NAME",
                                           path, llvm::join(all, "', '")));
  std::vector<TuningEntry> chosen = entries;
  std::erase_if(chosen, [&](const TuningEntry &entry) { return !matching.contains(entry.gpu); });
  return chosen;
}

} // namespace systole

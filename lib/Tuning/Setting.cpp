#include "systole/Tuning/Setting.h"

#include "systole/Schedule/Schedule.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <span>
#include <stdexcept>

namespace systole {
namespace {

constexpr std::array<std::string_view, 3> kMappings = {"systolic", "parallel", "fused"};

struct Dimension {
  std::string_view name;
  int min = 0, max = 0;
  std::span<const std::string_view> words = {}; // in place of numbers
};

/// Files of every earlier release must still open, so none of these may go, nor its range shrink.
const std::vector<Dimension> &dimensions() {
  static const std::vector<Dimension> all = [] {
    std::vector<Dimension> list = {{"mapping", 0, 0, kMappings},
                                   {"layout", 0, 0, kArrangements},
                                   {"cuts", 1, kLastCut},
                                   {"cells", 1, kMaxCells},
                                   {"steps", 1, kMaxSteps}};
    for (const Knob &knob : kKnobs)
      list.push_back({knob.name, knob.min, knob.max});
    return list;
  }();
  return all;
}

std::string spell(const Dimension &dimension, int value) {
  if (!dimension.words.empty())
    return std::string(dimension.words[value]);
  if (dimension.name != "cuts")
    return std::to_string(value);
  std::vector<std::string> nests;
  for (int nest = 1; nest <= kLastCut; ++nest)
    if (value >> (nest - 1) & 1)
      nests.push_back(std::to_string(nest));
  return llvm::join(nests, ",");
}

int numberIn(const Dimension &dimension, llvm::StringRef digits) {
  int value = 0;
  if (digits.getAsInteger(10, value) || value < dimension.min || value > dimension.max)
    throw std::runtime_error(
        llvm::formatv("{0} takes a number from {1} to {2}", dimension.name, dimension.min, dimension.max));
  return value;
}

int valueIn(const Dimension &dimension, llvm::StringRef text) {
  if (!dimension.words.empty()) {
    const auto word = llvm::find(dimension.words, std::string_view(text));
    if (word == dimension.words.end())
      throw std::runtime_error(llvm::formatv("there is no {0} '{1}'", dimension.name, text));
    return static_cast<int>(word - dimension.words.begin());
  }
  if (dimension.name != "cuts")
    return numberIn(dimension, text);
  int cuts = 0;
  for (const llvm::StringRef nest : llvm::split(text, ','))
    cuts |= 1 << (numberIn(dimension, nest) - 1);
  return cuts;
}

} // namespace

std::string toString(const Setting &setting) {
  std::vector<std::string> words;
  for (const Dimension &dimension : dimensions())
    if (const auto found = setting.find(dimension.name); found != setting.end())
      words.push_back(found->first + "=" + spell(dimension, found->second));
  return words.empty() ? "default" : llvm::join(words, " ");
}

Setting parseSetting(std::string_view text) {
  Setting setting;
  if (text == "default")
    return setting;
  for (const llvm::StringRef word : llvm::split(text, ' ')) {
    const auto [name, value] = word.split('=');
    const auto dimension = std::ranges::find(dimensions(), std::string_view(name), &Dimension::name);
    if (dimension == dimensions().end())
      throw std::runtime_error(llvm::formatv("there is no setting '{0}'", name));
    if (!setting.emplace(name, valueIn(*dimension, value)).second)
      throw std::runtime_error(llvm::formatv("{0} is set twice", name));
  }
  return setting;
}

} // namespace systole

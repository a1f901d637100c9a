#include "systole/Tuning/Space.h"

#include "systole/Tuning/Json.h"

#include <stdexcept>

namespace systole {

Space Space::read(const std::string &path) {
  const std::string text = readText(path);
  try {
    const llvm::json::Value root = parseJson(text);
    const JsonView view(root);
    Space space = {view["name"].text(), view["label"].text(), view.regionKey(), view["default"].setting(), {}};
    for (const JsonView &item : view["candidates"].items())
      space.candidates.push_back({item["setting"].setting(), item["predicted"].positive(), item["module"].text(),
                                  static_cast<int>(item["launcher"].integer(0, INT32_MAX))});
    if (space.candidates.empty() || !space.candidates[0].setting.empty())
      view.reject("the default candidate is missing");
    return space;
  } catch (const std::runtime_error &error) {
    throw std::runtime_error("'" + path + "' is damaged: " + error.what() + "; generate the folder again");
  }
}

std::string Space::toString() const {
  llvm::json::Array items;
  for (const Candidate &candidate : candidates)
    items.push_back(llvm::json::Object{{"setting", systole::toString(candidate.setting)},
                                       {"predicted", candidate.predicted},
                                       {"module", candidate.module},
                                       {"launcher", candidate.launcher}});
  const llvm::json::Value root = llvm::json::Object{{"name", name},
                                                    {"label", label},
                                                    {"file", region.file},
                                                    {"function", region.function},
                                                    {"region", region.number},
                                                    {"loop", region.loop},
                                                    {"default", systole::toString(modelChoice)},
                                                    {"candidates", std::move(items)}};
  return llvm::formatv("{0:1}\n", root);
}

} // namespace systole

// Reading and writing the tuner's files. Whatever is wrong is a std::runtime_error that says where.
#pragma once

#include "systole/IR/RegionKey.h"
#include "systole/Tuning/Setting.h"

#include <llvm/Support/JSON.h>

namespace systole {

/// A value, and the way to it from the root.
class JsonView {
public:
  explicit JsonView(const llvm::json::Value &value, std::string path = {}) : value_(value), path_(std::move(path)) {}

  bool has(llvm::StringRef key) const { return object().get(key) != nullptr; }
  JsonView operator[](llvm::StringRef key) const;
  void allowOnly(std::initializer_list<llvm::StringRef> keys) const;
  std::vector<JsonView> items() const;

  std::string text() const;
  std::vector<std::string> texts() const;
  std::int64_t integer(std::int64_t min, std::int64_t max) const;
  double positive() const;
  Setting setting() const;
  /// From an object's "file", "function", "region" and "loop".
  RegionKey regionKey() const;

  [[noreturn]] void reject(const std::string &why) const;

private:
  const llvm::json::Object &object() const;

  const llvm::json::Value &value_;
  std::string path_;
};

llvm::json::Value parseJson(llvm::StringRef text);

/// These name the file in their errors.
std::string readText(const std::string &path);
/// A reader finds the old text or the new, whenever the writer is stopped.
void replaceText(const std::string &path, const std::string &text);

} // namespace systole

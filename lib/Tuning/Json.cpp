#include "systole/Tuning/Json.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <stdexcept>

namespace systole {
namespace {

namespace fs = llvm::sys::fs;

constexpr int kDeepest = 32, kMaxMebibytes = 64;

/// The parser recurses, with no limit of its own.
void checkDepth(llvm::StringRef text) {
  int depth = 0;
  bool isInString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    isInString ^= text[i] == '"';
    if (isInString)
      i += text[i] == '\\';
    else
      depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
    if (depth > kDeepest)
      throw std::runtime_error(llvm::formatv("it is nested more than {0} deep", kDeepest));
  }
}

} // namespace

void JsonView::reject(const std::string &why) const {
  throw std::runtime_error(path_.empty() ? why : "at " + path_ + ", " + why);
}

const llvm::json::Object &JsonView::object() const {
  if (!value_.getAsObject())
    reject("expected an object");
  return *value_.getAsObject();
}

JsonView JsonView::operator[](llvm::StringRef key) const {
  if (!has(key))
    reject("\"" + key.str() + "\" is missing");
  return JsonView(*object().get(key), path_ + (path_.empty() ? "" : ".") + key.str());
}

void JsonView::allowOnly(std::initializer_list<llvm::StringRef> keys) const {
  for (const auto *member : llvm::json::sortedElements(object()))
    if (!llvm::is_contained(keys, llvm::StringRef(member->first)))
      reject("\"" + member->first.str() + "\" does not belong here");
}

std::vector<JsonView> JsonView::items() const {
  if (!value_.getAsArray())
    reject("expected an array");
  std::vector<JsonView> views;
  for (const llvm::json::Value &item : *value_.getAsArray())
    views.emplace_back(item, path_ + "[" + std::to_string(views.size()) + "]");
  return views;
}

std::string JsonView::text() const {
  if (!value_.getAsString())
    reject("expected a string");
  return value_.getAsString()->str();
}

std::vector<std::string> JsonView::texts() const {
  std::vector<std::string> all;
  std::ranges::transform(items(), std::back_inserter(all), &JsonView::text);
  return all;
}

std::int64_t JsonView::integer(std::int64_t min, std::int64_t max) const {
  const std::optional<double> number = value_.getAsNumber();
  if (!number || *number < static_cast<double>(min) || *number > static_cast<double>(max) ||
      *number != std::floor(*number))
    reject(llvm::formatv("expected a whole number from {0} to {1}", min, max));
  return static_cast<std::int64_t>(*number);
}

double JsonView::positive() const {
  const std::optional<double> number = value_.getAsNumber();
  if (!number || *number < 1e-12 || *number > 1e12)
    reject("expected a number from 1e-12 to 1e12");
  return *number;
}

Setting JsonView::setting() const {
  const std::string spelled = text();
  try {
    return parseSetting(spelled);
  } catch (const std::runtime_error &error) {
    reject(error.what());
  }
}

RegionKey JsonView::regionKey() const {
  const JsonView &view = *this;
  return {view["file"].text(), view["function"].text(), static_cast<int>(view["region"].integer(1, INT32_MAX)),
          view["loop"].text()};
}

llvm::json::Value parseJson(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  checkDepth(text);
  llvm::Expected<llvm::json::Value> value = llvm::json::parse(text);
  if (!value)
    throw std::runtime_error(llvm::toString(value.takeError()));
  return std::move(*value);
}

std::string readText(const std::string &path) {
  if (fs::file_status status; !fs::status(path, status) &&
                              (!fs::is_regular_file(status) || status.getSize() > std::uint64_t{kMaxMebibytes} << 20))
    throw std::runtime_error(
        llvm::formatv("cannot read '{0}': it is not a plain file of at most {1} MiB", path, kMaxMebibytes));
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    throw std::runtime_error("cannot read '" + path + "': " + buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

void replaceText(const std::string &path, const std::string &text) {
  llvm::SmallString<256> target; // A link stays a link.
  if (fs::real_path(path, target))
    target = path;
  const auto check = [&](std::error_code error) {
    if (error)
      throw std::runtime_error("cannot write '" + path + "': " + error.message());
  };
  llvm::Expected<fs::TempFile> draft = fs::TempFile::create(target + ".draft-%%%%%%");
  check(llvm::errorToErrorCode(draft.takeError()));
  llvm::raw_fd_ostream stream(draft->FD, false, true);
  stream << text;
  const std::error_code error = stream.error();
  stream.clear_error();
  const std::error_code renaming = llvm::errorToErrorCode(error ? draft->discard() : draft->keep(target));
  check(error ? error : renaming);
}

} // namespace systole

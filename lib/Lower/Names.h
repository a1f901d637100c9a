#pragma once

#include <set>
#include <string>

namespace systole {

/// Hands out identifiers that are close to the user's names, and hide nothing that generated code needs.
class Names {
public:
  std::string take(std::string_view wish);
  void release(const std::string &name) { taken_.erase(name); }
  void reserve(std::string name) { taken_.insert(std::move(name)); }

private:
  std::set<std::string> taken_;
};

} // namespace systole

#pragma once

#include <map>
#include <string>

namespace systole {

/// Hands out identifiers that are close to the user's names, and hide nothing that generated code needs.
class Names {
public:
  std::string take(std::string_view wish);
  void release(const std::string &name);
  void reserve(std::string name) { taken_.try_emplace(std::move(name)); }

private:
  std::map<std::string, std::pair<std::string, int>> taken_; // with its stem and number
  std::map<std::string, int> run_;                           // for each stem, all numbers up to this are taken
};

} // namespace systole

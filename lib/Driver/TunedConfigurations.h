// Finds each region's entry in a tuning file.
#pragma once

#include "systole/IR/Diagnostic.h"
#include "systole/Tuning/TuningFile.h"

namespace systole {

class TunedConfigurations {
public:
  explicit TunedConfigurations(const std::vector<TuningEntry> &entries) : entries_(entries) {}

  /// Null unless the region has an entry, whose search has come to a pick.
  const TuningEntry *find(const RegionKey &region) const;
  void noteRegion(const RegionKey &region, Site site) { regions_.emplace_back(region, site); }

  /// One for each region that has no entry, if an entry that no region has was once that region's.
  std::vector<Note> warnings() const;

private:
  const std::vector<TuningEntry> &entries_;
  std::vector<std::pair<RegionKey, Site>> regions_;
};

} // namespace systole

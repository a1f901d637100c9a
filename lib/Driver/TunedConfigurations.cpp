#include "TunedConfigurations.h"

#include <algorithm>

namespace systole {

const TuningEntry *TunedConfigurations::find(const RegionKey &region) const {
  const auto entry = std::ranges::find_if(entries_, [&](const TuningEntry &e) { return e.region.names(region); });
  return entry != entries_.end() && entry->pick ? &*entry : nullptr;
}

std::vector<Note> TunedConfigurations::warnings() const {
  std::vector<RegionKey> orphans;
  for (const TuningEntry &entry : entries_)
    if (std::ranges::none_of(regions_, [&](const auto &region) { return region.first.names(entry.region); }))
      orphans.push_back(entry.region);

  std::vector<Note> notes;
  for (const auto &[region, site] : regions_) {
    const auto wasItsOwn = [&](const RegionKey &old) {
      return old.file == region.file &&
             (old.loop == region.loop || (old.function == region.function && old.number == region.number));
    };
    const auto entry = std::ranges::find_if(entries_, [&](const TuningEntry &e) { return e.region.names(region); });
    const auto orphan = std::ranges::find_if(orphans, wasItsOwn);
    std::string text;
    if (entry != entries_.end() && !entry->pick)
      text = "the search for this loop did not finish, so its entry in the tuning file is ignored";
    else if (entry == entries_.end() && orphan != orphans.end())
      text = (orphan->loop == region.loop ? "this loop was tuned in '" + orphan->function + "'"
                                          : "this loop has changed since it was tuned") +
             ", so its entry in the tuning file is ignored";
    // The parts and the instantiations of a marked statement share its place.
    if (!text.empty() && (notes.empty() || notes.back().site.token != site.token))
      notes.push_back({site, text + "; run systole-tune again"});
  }
  return notes;
}

} // namespace systole

// A set of host addresses, such as those that regions have written. It stays a short list of strided footprints
// while a time loop adds the same boxes and takes out the same slices.
#pragma once

#include "../call/footprint.h"

namespace systole::detail {

class ByteSet {
public:
  /// `added.offset` is an address.
  void add(const Footprint &added);
  void remove(Interval removed);
  /// False may also mean that it takes several of the set's footprints to cover it.
  bool covers(const Footprint &footprint) const;
  Footprints within(Interval window) const;
  const Footprints &all() const { return footprints_; }

private:
  Footprints footprints_;
};

} // namespace systole::detail

// Library functions that do the same work as a benchmark. Each library is built in only where it is installed.
#pragma once

#include <functional>
#include <map>
#include <string>

/// Square images on the device, packed, of the benchmark's type.
struct Images {
  const void *in;
  void *out;
  int side;
};

/// Gives cells per second for a `window` x `window` filter, or throws std::runtime_error.
using Peer = std::function<double(const Images &images, int window)>;
using Peers = std::map<std::string, Peer>;

Peers nppPeers();
Peers cudnnPeers();

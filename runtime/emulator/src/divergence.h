// Reports of threads that wait for others which will never come.
#pragma once

#include "block.h"

namespace systole::emulator {

/// For a warp in which some lanes wait for others, and none can run.
[[noreturn]] void reportDivergentWarp(const Warp &warp);

/// For a block in which no thread can run: aborts unless all wait at one barrier.
void checkBarrier(const Block &block);

} // namespace systole::emulator

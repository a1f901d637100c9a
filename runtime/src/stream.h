// Where the calling thread's work goes.
#pragma once

#include "report.h"

namespace systole::detail {

int currentDevice(Site site);

/// Whether work on the thread's stream is being recorded into a graph, instead of run.
bool isCapturing(Site site);

void waitForStream(Site site);

} // namespace systole::detail

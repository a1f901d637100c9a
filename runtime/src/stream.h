// Where the calling thread's work goes.
#pragma once

#include "report.h"

namespace systole::detail {

int currentDevice(Site site);

/// Unlike a handle, it is never given to a later stream. It may not be asked for during a capture.
unsigned long long currentStreamId(Site site);

/// Whether work on the thread's stream is being recorded into a graph, instead of run.
bool isCapturing(Site site);

/// Raises an error during a capture, since `name` would have to cross between host and device.
void refuseCapture(Site site, const char *name);

void waitForStream(Site site);

} // namespace systole::detail

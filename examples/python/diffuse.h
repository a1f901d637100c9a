#pragma once

/// Each step goes from `u` to `spare` and back. The edges of both stay as they are.
void diffuse(float *u, float *spare, int height, int width, int steps);

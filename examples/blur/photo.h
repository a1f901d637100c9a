// PNG, JPEG and PNM files, through stb_image (Debian's libstb-dev).
#pragma once

#include "picture.h"

/// Both throw std::runtime_error on a failure. Transparency is dropped.
Picture readPhoto(const std::string &path);
/// The name's extension decides the format. Any but .png, .jpg and .jpeg means PNM.
void writePhoto(const Picture &picture, const std::string &path);

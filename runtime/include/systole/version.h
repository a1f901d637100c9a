/* Generated host files assert this number. It changes whenever generated code needs a different runtime. */
#pragma once

#define SYSTOLE_RUNTIME_VERSION 6

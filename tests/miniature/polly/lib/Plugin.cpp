#include "Polly.h"

extern "C" int llvmGetPassPluginInfo() { return polly::countScops(); }

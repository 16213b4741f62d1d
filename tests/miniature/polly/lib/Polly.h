#pragma once

extern "C" int isl_dimensions();

namespace polly {
int countScops();
}

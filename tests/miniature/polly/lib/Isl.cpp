#include "Polly.h"

int isl_dimensions() { return 2; }

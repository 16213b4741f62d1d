#include "llvm/Support/ErrorHandling.h"

#include <cstdio>
#include <cstdlib>

void llvm::reportFatalError(const char *Reason) {
  std::fprintf(stderr, "fatal: %s\n", Reason);
  std::abort();
}

#include "llvm/Analysis/Loops.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ErrorHandling.h"

#include <dlfcn.h>

int main(int Count, char **Arguments) {
  if (Count > 1 && !dlopen(Arguments[1], RTLD_NOW))
    llvm::reportFatalError(dlerror());
  return llvm::countInstructions() + llvm::countLoops();
}

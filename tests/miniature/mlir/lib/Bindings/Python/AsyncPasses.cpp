#include "mlir-c/IR.h"
#include "llvm/Support/ErrorHandling.h"

extern "C" int PyInit__mlirAsyncPasses() {
  if (mlirCountOperations() == 0)
    llvm::reportFatalError("no context");
  return 0;
}

#include "mlir/IR/Context.h"
#include "llvm/Support/ErrorHandling.h"

#include "BuiltinOps.inc"

int mlir::countOperations() {
  if (OperationCount < 0)
    llvm::reportFatalError("no operations");
  return OperationCount;
}

#include "mlir/IR/Context.h"

#include "FIROps.inc"

namespace fir {
int countDialectOperations() { return mlir::countOperations() + OperationCount; }
} // namespace fir

#include "mlir/IR/Context.h"

#include "BuiltinOps.inc"

int mlir::countOperations() { return OperationCount; }

#include "mlir-c/IR.h"
#include "mlir/IR/Context.h"

int mlirCountOperations() { return mlir::countOperations(); }

#include "mlir-c/IR.h"

extern "C" int PyInit__mlir() { return mlirCountOperations(); }

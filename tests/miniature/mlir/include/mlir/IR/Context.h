#pragma once

namespace mlir {
int countOperations();
}

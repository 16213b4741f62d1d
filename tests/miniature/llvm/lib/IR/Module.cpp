#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

static llvm::cl::opt<int> Instructions("instructions");

int llvm::countInstructions() { return Instructions.Value; }

#include "llvm/Analysis/Loops.h"
#include "llvm/IR/Module.h"

int llvm::countLoops() { return llvm::countInstructions() / 8; }

#include "llvm/IR/Module.h"

int main() { return llvm::countInstructions(); }

#include "Polly.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

static llvm::cl::opt<bool> Enabled("polly");

int polly::countScops() { return Enabled.Value * llvm::countInstructions() * isl_dimensions(); }

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/ErrorHandling.h"

#include <set>
#include <string>

void llvm::cl::registerOption(const char *Name) {
  static std::set<std::string> Known;
  if (!Known.insert(Name).second)
    llvm::reportFatalError("an option was registered more than once");
}

static llvm::cl::opt<bool> Help("help");

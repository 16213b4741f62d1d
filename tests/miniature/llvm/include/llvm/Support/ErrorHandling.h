#pragma once

namespace llvm {
[[noreturn]] void reportFatalError(const char *Reason);
}

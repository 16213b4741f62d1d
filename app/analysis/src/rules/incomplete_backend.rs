//! The rule `incomplete-backend`.

use super::{Family, Rule};
use crate::backends;
use crate::finding::Severity;

pub static RULE: Rule = Rule {
    id: "incomplete-backend",
    severity: Severity::Warning,
    summary: "a backend that is missing from a hand-kept enum, switch or list",
    explanation: r#"
LLVM has no pluggable targets. A backend is added by hand to enums, switches and lists all over the tree, and each
upstream merge can bring a new one. A forgotten entry usually compiles, and fails when someone parses the triple, reads
an object file or links bitcode.

A backend is a directory of `llvm/lib/Target`. Its architectures are those that its `TargetInfo` registers, and its ELF
machines those that its object writer names. The sites are learnt from where the tree's other backends appear. A site is
a finding when all comparable backends are there, give or take one in ten:

| Comparable backends | Such a site in LLVM 22 |
|---|---|
| all | `Triple::ArchType`, `parseArch`, `computeDataLayout`, `Targets.h.cmake`, Clang's `AllocateTarget` |
| those with an ELF machine | `convertArchNameToEMachine`, `convertEMachineToArchName` |
| those that write ELF objects | `ELFObjectFile::getArch`, `getFileFormatName` |
| those with an `ELFRelocs` file | `getELFRelocationTypeName`, the module map |
| those with intrinsics | the includes of `Intrinsics.td`, `getArchTypePrefix` |
| those with a value type of their own | `EVT::getEVTString` |
| those with a port of lld, or in the other half of a pair | `setTarget`, `getBitcodeMachineKind` |

Where every other architecture has an entry, each of the backend's needs one. A site that only some backends have, such
as `getRelocationResolver`, is no finding: `cmedic backend NAME` lists it as optional. The rule also reports an `EM_`
constant of a backend whose number another has, and two backends whose object writers name the same constant.

There is one finding for each backend and site, with another backend's line as the example. A patch is offered where the
other entries differ in nothing but their backends' names, as `.Case("lanai", Triple::lanai)` does. It is unsafe, since
no C++ is compiled. A pointer width, a byte order, a data layout and a machine's number are never guessed.

Sites are looked for in LLVM, Clang's libraries and lld's ELF port, in the files whose paths speak of targets, triples,
architectures, data layouts, ELF, object files, relocations, value types, intrinsics or the driver.
"#,
    family: Family::Files,
    reads: backends::reads,
    check: backends::faults,
    ..Rule::DEFAULT
};

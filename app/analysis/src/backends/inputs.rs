//! The files in which sites are looked for. They are picked by what their paths speak of, so a site is still found
//! after it moves, and most of the tree is never read.

use cmedic_tree::path;

use crate::llvm;

pub(super) const TARGETS: &str = "llvm/lib/Target";

const AREAS: [&str; 6] = ["llvm/include", "llvm/lib", "llvm/tools", "llvm/utils/TableGen", "clang/lib", "lld/ELF"];

const TOPICS: [&str; 12] = [
    "Arch",
    "CodeGenModule",
    "DataLayout",
    "Driver",
    "ELF",
    "IR/Intrinsics",
    "ObjectFile",
    "Reloc",
    "Target",
    "Triple",
    "ValueType",
    "modulemap",
];

/// The directories whose `CMakeLists.txt` lists backends, though their paths have no topic.
const LISTS: [&str; 4] = ["llvm", "llvm/include/llvm/IR", "clang/lib/Basic", "clang/lib/CodeGen"];

/// Whether a change to a file can change any backend's checklist.
pub(crate) fn reads(path: &str) -> bool {
    llvm::tails(path).any(|path| is_on_topic(path) || describes_backend(path) || is_backend_list(path))
}

/// The directory of the backend that a path lies in, and the rest of the path.
pub(super) fn in_backend(path: &str) -> Option<(&str, &str)> {
    path.strip_prefix(TARGETS)?.strip_prefix('/')?.split_once('/')
}

/// The files from which a backend's architectures and ELF machines are read.
pub(super) fn describes_backend(path: &str) -> bool {
    in_backend(path).is_some_and(|(_, rest)| {
        let writes = rest.contains("ObjectWriter") || rest.contains("AsmBackend");
        llvm::is_cxx(rest) && (registers(rest) || writes)
    })
}

pub(super) fn registers(file: &str) -> bool {
    file.starts_with("TargetInfo/") || file.ends_with("TargetInfo.cpp")
}

fn is_backend_list(path: &str) -> bool {
    in_backend(path).is_some_and(|(_, rest)| rest == "CMakeLists.txt")
}

pub(super) fn is_on_topic(path: &str) -> bool {
    let has_topic = || AREAS.iter().any(|area| path::is_within(path, area)) && TOPICS.iter().any(|t| path.contains(t));
    let is_list = path::file_name(path) == "CMakeLists.txt" && LISTS.contains(&path::parent(path));
    is_list || (in_backend(path).is_none() && has_topic())
}

pub(super) fn leads_to_input(directory: &str) -> bool {
    AREAS.iter().any(|area| path::is_within(directory, area) || path::is_within(area, directory))
}

pub(super) fn is_input(path: &str) -> bool {
    let name = path::file_name(path);
    // Each of these serves one backend, and together they outweigh everything else.
    let is_port = matches!(path::file_name(path::parent(path)), "Arch" | "Targets");
    let is_list = match path::extension(path) {
        Some("td") => !name.starts_with("Intrinsics") || name == "Intrinsics.td",
        extension => name == "CMakeLists.txt" || matches!(extension, Some("modulemap" | "cmake")),
    };
    describes_backend(path) || (is_on_topic(path) && !is_port && (is_list || llvm::is_cxx(path)))
}

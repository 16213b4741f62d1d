//! A made-up llvm-project with nine backends.

use crate::testing::Fixture;

pub const TRIPLE_H: &str = "llvm/include/llvm/TargetParser/Triple.h";
pub const TRIPLE: &str = "llvm/lib/TargetParser/Triple.cpp";
pub const ELF_H: &str = "llvm/include/llvm/BinaryFormat/ELF.h";
pub const ELF: &str = "llvm/lib/BinaryFormat/ELF.cpp";
pub const LLD: &str = "lld/ELF/InputFiles.cpp";

pub const ALL: &[&str] = &["Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Rowan", "Yew"];
pub const WRITERS: &[&str] = &["Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple"];
pub const LINKED: &[&str] = &["Alder", "Birch", "Cedar", "Elm"];
const WITH_INTRINSICS: &[&str] = &["Birch", "Cedar", "Hazel", "Larch", "Yew"];
const LITTLE: &[&str] = &["Alder", "Birch", "Hazel", "Maple", "Yew"];
const BIG: &[&str] = &["Cedar", "Elm", "Larch", "Rowan"];

/// A copy of `row` for each backend, with `$Name`, `$name`, `$NAME`, its intrinsics' `$prefix` and a `$number`.
pub fn rows(backends: &[&str], row: &str) -> String {
    let fill = |(index, name): (usize, &&str)| {
        let row = row.replace("$Name", name).replace("$name", &name.to_lowercase());
        let row = row.replace("$NAME", &name.to_uppercase()).replace("$prefix", &name[..2].to_lowercase());
        row.replace("$number", &(index + 10).to_string())
    };
    backends.iter().enumerate().map(fill).collect::<Vec<_>>().join("\n")
}

pub fn registration(name: &str) -> String {
    rows(&[name], "--- llvm/lib/Target/$Name/TargetInfo/Info.cpp\nRegisterTarget<Triple::$name> X(get(), \"$name\");")
}

pub fn writer(name: &str, machine: &str) -> String {
    format!("--- llvm/lib/Target/{name}/MC/{name}ELFObjectWriter.cpp\nWriter::Writer() : Base(ELF::{machine}) {{}}")
}

/// Nine backends that are listed wherever they should be. `Yew` has two architectures, and `Rowan` a parser of its own.
pub fn llvm() -> Fixture {
    let architectures = &[ALL, &["yew64"]].concat();
    let parsed: Vec<&str> = architectures.iter().copied().filter(|name| *name != "Rowan").collect();
    let switch = |signature: &str, cases: String, otherwise: &str| {
        format!("{signature} {{\n  switch (Key) {{\n{cases}\n  default:\n    {otherwise};\n  }}\n}}")
    };
    let labels =
        |backends: &[&str], result: &str| format!("{}\n    {result};", rows(backends, "  case Triple::$name:"));
    let files = [
        "--- CMakeLists.txt\ncmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n--- llvm/CMakeLists.txt".into(),
        ALL.iter().map(|name| registration(name) + "\n").collect(),
        "RegisterTarget<Triple::yew64> Y(get64(), \"yew64\");".into(),
        WRITERS.iter().map(|name| writer(name, &format!("EM_{}", name.to_uppercase())) + "\n").collect(),
        format!("--- {TRIPLE_H}\nstruct Triple {{\n  enum ArchType {{\n    UnknownArch,"),
        rows(architectures, "    $name, // $Name"),
        "    LastArchType = yew64\n  };\n  static const char *getArchTypeName(ArchType);\n};".into(),
        "struct Switch { Switch(const char *); Switch Case(const char *, int); int Default(int); };".into(),
        "[[noreturn]] void llvm_unreachable();".into(),
        format!("--- {TRIPLE}\n#include \"llvm/TargetParser/Triple.h\""),
        switch(
            "const char *Triple::getArchTypeName(ArchType Key)",
            rows(architectures, "  case $name: return \"$name\";"),
            "return \"\"",
        ),
        switch(
            "const char *getPrefix(int Key)",
            rows(WITH_INTRINSICS, "  case Triple::$name: return \"$prefix\";"),
            "return \"\"",
        ),
        "int parseRowan(const char *) { return Triple::rowan; }".into(),
        "int parseArch(const char *Name) {\n  int Arch = Switch(Name)".into(),
        rows(&parsed, "      .Case(\"$name\", Triple::$name)"),
        "      .Default(0);\n  return Arch ? Arch : parseRowan(Name);\n}".into(),
        switch("int getWidth(int Key)", labels(ALL, "return 32") + "\n" + &labels(&["yew64"], "return 64"), "return 0"),
        switch("bool isLittle(int Key)", labels(LITTLE, "return true"), "return false"),
        switch("int toBig(int Key)", labels(&[LITTLE, &["yew64"]].concat(), "return 0"), "llvm_unreachable()"),
        switch("int toLittle(int Key)", labels(BIG, "return 0"), "llvm_unreachable()"),
        format!("--- {ELF_H}\nenum {{\n  EM_RETIRED = 0x63,\n{}\n}};", rows(WRITERS, "  EM_$NAME = $number,")),
        format!("--- {ELF}"),
        switch(
            "StringRef machineName(int Key)",
            rows(WRITERS, "  case EM_$NAME:\n    return \"$name\";"),
            "return \"\"",
        ),
        switch(
            "StringRef formatName(int Key)",
            rows(WRITERS, "  case EM_$NAME: return \"elf32-$name\";"),
            "return \"\"",
        ),
        rows(WRITERS, "--- llvm/include/llvm/BinaryFormat/ELFRelocs/$Name.def\nELF_RELOC(R_$NAME_32, 1)"),
        "--- llvm/include/module.modulemap\nmodule Formats {".into(),
        rows(WRITERS, "  textual header \"llvm/BinaryFormat/ELFRelocs/$Name.def\""),
        "}\n--- llvm/include/llvm/Config/Targets.h.cmake".into(),
        rows(ALL, "/* Whether $Name is built. */\n#cmakedefine01 LLVM_HAS_$NAME_TARGET"),
        rows(WITH_INTRINSICS, "--- llvm/include/llvm/IR/Intrinsics$Name.td\nlet TargetPrefix = \"$prefix\" in {}"),
        "--- llvm/include/llvm/IR/Intrinsics.td".into(),
        rows(WITH_INTRINSICS, "include \"llvm/IR/Intrinsics$Name.td\""),
        "--- llvm/include/llvm/IR/CMakeLists.txt".into(),
        rows(WITH_INTRINSICS, "tablegen(LLVM Intrinsics$Name.h -gen-intrinsic-enums -intrinsic-prefix=$prefix)"),
        "--- llvm/include/llvm/CodeGen/ValueTypes.td".into(),
        rows(LINKED, "def $namemask : ValueType<8>;"),
        "--- llvm/lib/CodeGen/ValueTypes.cpp".into(),
        switch(
            "StringRef typeName(int Key)",
            rows(LINKED, "  case MVT::$namemask: return \"$namemask\";"),
            "llvm_unreachable()",
        ),
        "--- clang/lib/Basic/Targets.cpp".into(),
        switch(
            "Info *allocate(int Key)",
            rows(architectures, "  case Triple::$name:\n    return new $NameInfo();"),
            "return nullptr",
        ),
        "--- clang/lib/CodeGen/CodeGenModule.cpp".into(),
        switch(
            "Abi *createAbi(int Key)",
            rows(&ALL[1..], "  case Triple::$name: return abi$Name();"),
            "return usual(Key)",
        ),
        "--- lld/ELF/Target.cpp".into(),
        switch("void setTarget(int Key)", rows(LINKED, "  case EM_$NAME:\n    return set$Name();"), "fatal()"),
        format!("--- {LLD}"),
        switch("int bitcodeMachine(int Key)", rows(LINKED, "  case Triple::$name:\n    return EM_$NAME;"), "return 0"),
    ];
    Fixture::new(&files.join("\n"))
}

pub fn toy() -> Fixture {
    llvm().edit(TRIPLE_H, "    yew,", "    toy,\n    yew,").with(&registration("Toy"))
}

use expect_test::expect;

use crate::testing::Fixture;

const RULE: &[&str] = &["passthrough-attribute"];

fn llvm() -> Fixture {
    Fixture::new(
        r#"
        --- CMakeLists.txt
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        --- llvm/CMakeLists.txt
        --- llvm/include/llvm/IR/Attributes.td
        def FnAttr : AttrProperty;
        def Cold : EnumAttr<"cold", [FnAttr]>;
        def NoInline : EnumAttr<"noinline", Preserve, [FnAttr]>;
        def NoReturn : EnumAttr<"noreturn", [FnAttr]>;
        def OptimizeNone
            : EnumAttr<"optnone", [FnAttr]>;
        def NonNull : EnumAttr<"nonnull", [ParamAttr, RetAttr]>;
        def StackAlignment : IntAttr<"alignstack", [ParamAttr, FnAttr]>;
        def UWTable : IntAttr<"uwtable", [FnAttr]>;
        def NoTables : StrBoolAttr<"no-jump-tables">;
        def Denormal32 : ComplexStrAttr<"denormal-f32", [FnAttr]>;
        --- mlir/include/mlir/Dialect/LLVMIR/LLVMOps.td
        def LLVM_CallOp { let arguments = (ins UnitAttr:$cold); }
        def LLVM_LLVMFuncOp : LLVM_Op<"func"> {
          let description = [{ It's a function. }];
          let arguments = (ins
            OptionalAttr<StrAttr>:$section,
            OptionalAttr<UnitAttr>:$no_inline,
            OptionalAttr<UnitAttr>:$optimize_none,
            OptionalAttr<UnitAttr>:$streaming,
            OptionalAttr<StrAttr>:$target_cpu,
            OptionalAttr<LLVM_TargetFeaturesAttr>:$target_features,
            OptionalAttr<UWTableKindAttr>:$uwtable_kind
          );
        }
        --- mlir/lib/Target/LLVMIR/ModuleTranslation.cpp
        void convert(LLVMFuncOp op, Function *out) {
          if (op.getStreaming())
            out->addFnAttr("elm_stream");
          if (auto cpu = op.getTargetCpu())
            out->addFnAttr("target-cpu", *cpu);
          if (auto features = op.getTargetFeaturesAttr())
            out->addFnAttr("target-features", features.str());
          out->addFnAttr("elm-always");
        }
        "#,
    )
}

#[test]
fn a_modelled_attribute_is_patched_to_its_first_class_form() {
    let kernel = r#"
        --- kernel.mlir
        llvm.func @a() attributes {passthrough = ["noinline"]}
        llvm.func @b() attributes {dso_local, passthrough = ["optnone", "cold", ["target-cpu", "elm2"]]}
        llvm.func @c() attributes {no_inline, passthrough = [
          "noinline", "elm_stream",
          ["target-features", "+a,-b"]
        ]}
        "llvm.func"() <{passthrough = ["optnone"], sym_name = "d"}> ({}) : () -> ()
    "#;
    llvm().with(kernel).check(
        RULE,
        expect![[r#"
        warning[passthrough-attribute] kernel.mlir:1 ()
          `noinline` is passed through, but the LLVM dialect models it as `no_inline`
          unsafe fix: use the dialect's own attribute
            kernel.mlir
            -llvm.func @a() attributes {passthrough = ["noinline"]}
            +llvm.func @a() attributes {no_inline}
        warning[passthrough-attribute] kernel.mlir:2 ()
          `optnone` is passed through, but the LLVM dialect models it as `optimize_none`
          unsafe fix: use the dialect's own attribute
            kernel.mlir
            -llvm.func @b() attributes {dso_local, passthrough = ["optnone", "cold", ["target-cpu", "elm2"]]}
            +llvm.func @b() attributes {dso_local, optimize_none, target_cpu = "elm2", passthrough = ["cold"]}
        warning[passthrough-attribute] kernel.mlir:2 ()
          `target-cpu` is passed through, but the LLVM dialect models it as `target_cpu`
          unsafe fix: use the dialect's own attribute
            kernel.mlir
            -llvm.func @b() attributes {dso_local, passthrough = ["optnone", "cold", ["target-cpu", "elm2"]]}
            +llvm.func @b() attributes {dso_local, optimize_none, target_cpu = "elm2", passthrough = ["cold"]}
        warning[passthrough-attribute] kernel.mlir:4 ()
          `noinline` is passed through, but the LLVM dialect models it as `no_inline`
          unsafe fix: use the dialect's own attribute
            kernel.mlir
            -llvm.func @c() attributes {no_inline, passthrough = [
            -  "noinline", "elm_stream",
            -  ["target-features", "+a,-b"]
            -]}
            +llvm.func @c() attributes {no_inline, streaming, target_features = #llvm.target_features<["+a", "-b"]>}
        warning[passthrough-attribute] kernel.mlir:4 ()
          `elm_stream` is passed through, but the LLVM dialect models it as `streaming`
          unsafe fix: use the dialect's own attribute
            kernel.mlir
            -llvm.func @c() attributes {no_inline, passthrough = [
            -  "noinline", "elm_stream",
            -  ["target-features", "+a,-b"]
            -]}
            +llvm.func @c() attributes {no_inline, streaming, target_features = #llvm.target_features<["+a", "-b"]>}
        warning[passthrough-attribute] kernel.mlir:5 ()
          `target-features` is passed through, but the LLVM dialect models it as `target_features`
          unsafe fix: use the dialect's own attribute
            kernel.mlir
            -llvm.func @c() attributes {no_inline, passthrough = [
            -  "noinline", "elm_stream",
            -  ["target-features", "+a,-b"]
            -]}
            +llvm.func @c() attributes {no_inline, streaming, target_features = #llvm.target_features<["+a", "-b"]>}
        warning[passthrough-attribute] kernel.mlir:7 ()
          `optnone` is passed through, but the LLVM dialect models it as `optimize_none`
          unsafe fix: use the dialect's own attribute
            kernel.mlir
            -"llvm.func"() <{passthrough = ["optnone"], sym_name = "d"}> ({}) : () -> ()
            +"llvm.func"() <{optimize_none, sym_name = "d"}> ({}) : () -> ()
    "#]],
    );
}

#[test]
fn what_needs_a_decision_gets_no_patch() {
    let kernel = r#"
        --- kernel.mlir
        llvm.func @kind() attributes {passthrough = [["uwtable", "2"]]}
        llvm.func @clash() attributes {target_cpu = "elm1", passthrough = [["target-cpu", "elm2"]]}
        func.func @other_dialect() attributes {passthrough = ["noinline"]}
        llvm.func @comment() attributes {passthrough = [ // for the profiler
          "noinline"]}
    "#;
    llvm().with(kernel).check(
        RULE,
        expect![[r#"
        warning[passthrough-attribute] kernel.mlir:1 ()
          `uwtable` is passed through, but the LLVM dialect models it as `uwtable_kind`
        warning[passthrough-attribute] kernel.mlir:2 ()
          `target-cpu` is passed through, but the LLVM dialect models it as `target_cpu`
        warning[passthrough-attribute] kernel.mlir:3 ()
          `noinline` is passed through, but the LLVM dialect models it as `no_inline`
        warning[passthrough-attribute] kernel.mlir:5 ()
          `noinline` is passed through, but the LLVM dialect models it as `no_inline`
    "#]],
    );
}

#[test]
fn values_places_and_spellings_are_held_to_the_trees_attributes() {
    let kernel = r#"
        --- kernel.mlir
        llvm.func @a() attributes {passthrough = ["alignstack", ["cold", "1"], "nonnull"]}
        llvm.func @b() attributes {passthrough = [["alignstack", "wide"], ["no-jump-tables", "yes"]]}
        llvm.func @c() attributes {passthrough = ["noretrun"]}
        llvm.func @d() attributes {passthrough = ["no-inline", ["target_cpu", "elm2"]]}
    "#;
    llvm().with(kernel).check(
        RULE,
        expect![[r#"
        warning[passthrough-attribute] kernel.mlir:1 ()
          `alignstack` needs a value, so the translation to LLVM IR will fail
        warning[passthrough-attribute] kernel.mlir:1 ()
          `cold` takes no value, so the translation to LLVM IR will fail
        warning[passthrough-attribute] kernel.mlir:1 ()
          `nonnull` is passed through to a function, but is no function attribute in this LLVM
        warning[passthrough-attribute] kernel.mlir:2 ()
          `alignstack` needs an integer, and with `wide` it becomes a string attribute that LLVM ignores
        warning[passthrough-attribute] kernel.mlir:2 ()
          `no-jump-tables` takes `true` or `false`, so LLVM's verifier will reject `yes`
        warning[passthrough-attribute] kernel.mlir:3 ()
          `noretrun` is no attribute that LLVM defines; did you mean `noreturn`?
          unsafe fix: write `noreturn`
            kernel.mlir
            -llvm.func @c() attributes {passthrough = ["noretrun"]}
            +llvm.func @c() attributes {passthrough = ["noreturn"]}
        warning[passthrough-attribute] kernel.mlir:4 ()
          `no-inline` is no attribute that LLVM defines; did you mean `noinline`?
          unsafe fix: use the dialect's own attribute
            kernel.mlir
            -llvm.func @d() attributes {passthrough = ["no-inline", ["target_cpu", "elm2"]]}
            +llvm.func @d() attributes {no_inline, target_cpu = "elm2"}
        warning[passthrough-attribute] kernel.mlir:4 ()
          `target_cpu` is no attribute that LLVM defines; did you mean `target-cpu`?
          unsafe fix: use the dialect's own attribute
            kernel.mlir
            -llvm.func @d() attributes {passthrough = ["no-inline", ["target_cpu", "elm2"]]}
            +llvm.func @d() attributes {no_inline, target_cpu = "elm2"}
    "#]],
    );
}

#[test]
fn valid_entries_target_strings_and_expected_errors_are_left_alone() {
    let files = r#"
        --- kernel.mlir
        // CHECK: attributes {passthrough = ["noinline"]}
        llvm.func @a() attributes {passthrough = ["cold", ["alignstack", "0x10"], ["no-jump-tables", "true"]]}
        llvm.func @b() attributes {passthrough = ["bold", "elm-always", ["section", "x"], ["denormal-f64", "ieee"]]}
        %passthrough = toy.pick ["noinline"]
        --- test/split.mlir
        // expected-error @below {{expects a value}}
        llvm.func @a() attributes {passthrough = ["alignstack"]}
        // -----
        llvm.func @a() attributes {passthrough = ["nonnull"]}
        --- test/fails.mlir
        // RUN: not mlir-translate %s
        llvm.func @a() attributes {passthrough = ["alignstack"]}
        --- build/CMakeCache.txt
        --- build/copy.mlir
        llvm.func @a() attributes {passthrough = ["alignstack"]}
    "#;
    llvm().with(files).check(
        RULE,
        expect![[r#"
        warning[passthrough-attribute] test/split.mlir:4 ()
          `nonnull` is passed through to a function, but is no function attribute in this LLVM
    "#]],
    );
}

#[test]
fn a_change_answers_only_for_the_entries_that_it_adds() {
    let old = "llvm.func @old() attributes {passthrough = [\"alignstack\"]}";
    let base = llvm().with(&format!("--- k.mlir\n{old}"));
    base.with(&format!("--- k.mlir\n{}\n{old}", old.replace("old", "new"))).check_change(
        &base,
        RULE,
        expect![[r#"
            warning[passthrough-attribute] k.mlir:1 ()
              `alignstack` needs a value, so the translation to LLVM IR will fail
        "#]],
    );
}

#[test]
fn a_project_is_held_to_the_llvm_of_its_submodule() {
    let project =
        Fixture::new("--- CMakeLists.txt\n--- k.mlir\nllvm.func @a() attributes {passthrough = [\"nonnull\"]}");
    assert_eq!(project.analyze(None, RULE).findings, []);
    let mounted = Fixture(project.0.mount("externals/llvm-project", &llvm().0).unwrap());
    assert_eq!(mounted.analyze(None, RULE).findings[0].subject, "nonnull");
}

#[test]
fn dumps_in_a_checkout_are_passed_over() {
    let (directory, wrong) = (tempfile::tempdir().unwrap(), "llvm.func @a() attributes {passthrough = [\"nonnull\"]}");
    llvm()
        .with(&format!("--- .gitignore\nout/\n--- out/a.mlir\n{wrong}\n--- b.mlir\n{wrong}"))
        .write_to(directory.path());
    git2::Repository::init(&directory).unwrap();
    let weights = std::fs::File::create(directory.path().join("weights.mlir")).unwrap();
    weights.set_len(cmedic_tree::MAX_FILE_BYTES + 1).unwrap();
    let findings = Fixture(cmedic_tree::Tree::folder(directory.path()).unwrap()).analyze(None, RULE).findings;
    assert_eq!(findings.iter().map(|finding| &finding.location.path).collect::<Vec<_>>(), ["b.mlir"]);
}

const LOWERING: &str = r#"
    --- mlir/lib/Conversion/Toy/Lower.cpp
    void direct(LLVM::LLVMFuncOp f) {
      f.setPassthroughAttr(ArrayAttr::get(ctx, StringAttr::get(ctx, "noinline")));
    }
    void pairs(Operation *f) {
      f->setAttr("passthrough", b.getArrayAttr({b.getStrArrayAttr({"alignstack", "16"}), b.getStringAttr("nonnull")}));
    }
    void collected(Operation *f) {
      SmallVector<Attribute> list;
      Attribute key = b.getStringAttr("alignstack");
      list.push_back(b.getArrayAttr({key, b.getStringAttr(std::to_string(n))}));
      list.push_back(b.getStringAttr("noretrun"));
      attrs.push_back(b.getNamedAttr(f.getPassthroughAttrName(), b.getArrayAttr(list)));
    }
    #define PASS(op, attribute) op->setAttr("passthrough", ArrayAttr::get(ctx, {attribute}))
    void expanded() { PASS(f, StringAttr::get(ctx, "alignstack")); }
    bool reads(Operation *f) { return f->hasAttr("passthrough") || is("passthrough", name); }
"#;

#[test]
fn cxx_is_followed_to_its_literals() {
    llvm().with(LOWERING).check(
        RULE,
        expect![[r#"
        warning[passthrough-attribute] mlir/lib/Conversion/Toy/Lower.cpp:2 ()
          `noinline` is passed through, but the LLVM dialect models it as `no_inline`
        warning[passthrough-attribute] mlir/lib/Conversion/Toy/Lower.cpp:5 ()
          `nonnull` is passed through to a function, but is no function attribute in this LLVM
        warning[passthrough-attribute] mlir/lib/Conversion/Toy/Lower.cpp:11 ()
          `noretrun` is no attribute that LLVM defines; did you mean `noreturn`?
        warning[passthrough-attribute] mlir/lib/Conversion/Toy/Lower.cpp:15 ()
          `alignstack` needs a value, so the translation to LLVM IR will fail
    "#]],
    );
}

#[test]
fn new_cxx_gets_a_note_outside_the_allowed_paths() {
    let files = r#"
        --- mlir/lib/Conversion/Toy/Lower.cpp
        void lower(LLVM::LLVMFuncOp f) { f.setPassthroughAttr(computed()); }
        --- mlir/lib/Target/LLVMIR/ModuleImport.cpp
        void import(LLVM::LLVMFuncOp f) { f.setPassthroughAttr(computed()); }
        --- mlir/lib/Dialect/Match/Ops.cpp
        void build(MatchOp op) { op.setPassthroughAttr(b.getUnitAttr()); }
    "#;
    llvm().with(files).check_change(
        &llvm(),
        RULE,
        expect![[r#"
        note[passthrough-attribute] mlir/lib/Conversion/Toy/Lower.cpp:1 ()
          `Lower.cpp` sets `passthrough` outside the paths that may
    "#]],
    );
    llvm().with(files).check(RULE, expect![""]);
    let allowing = |path: &str| llvm().with(&format!("--- .cmedic.toml\n[passthrough]\nallow = [\"{path}\"]"));
    let base = allowing("mlir/lib/Conversion");
    base.with(files).check_change(&base, RULE, expect![""]);
    assert_eq!(allowing("flang").with(files).analyze(None, RULE).findings.len(), 1);
}

#[test]
fn damaged_files_are_survived() {
    let mut random = fastrand::Rng::with_seed(9);
    let mlir = r#"llvm.func @a() attributes {passthrough = ["no-inline", ["target-cpu", "a"], "noretrun"], x}"#;
    for (path, text) in [("a.cpp", LOWERING), ("a.mlir", mlir)].repeat(200) {
        let mut bytes = text.as_bytes().to_vec();
        for _ in 0..3 {
            bytes[random.usize(..text.len())] = random.choice(*b"{}()[]\",;#\xff ").unwrap();
        }
        let tree = llvm().0.with_edits([(path, Some(&bytes[random.usize(..30)..]))]).unwrap();
        let snapshot = crate::Snapshot::new(&crate::Analyzer::new(None), &tree, Default::default(), Vec::new());
        (crate::rules::find(RULE[0]).unwrap().check)(&snapshot).unwrap();
    }
}

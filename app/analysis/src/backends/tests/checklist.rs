use expect_test::expect;

use super::fixture::*;
use crate::Analyzer;
use crate::backends::{Backend, PlaceKind, describe_all, find, recall};
use crate::testing::Fixture;

fn described(tree: &Fixture, name: &str) -> Backend {
    find(&describe_all(&Analyzer::new(None), &tree.0).unwrap(), name).unwrap().clone()
}

#[test]
fn a_tree_with_sites_beyond_the_limit_is_refused() {
    let site = |index| format!("int f{index}() {{ return any({}); }}\n", rows(LINKED, "Triple::$name,"));
    let tree = llvm().put("llvm/lib/Support/Targets.cpp", (0..2000).map(site).collect::<String>());
    let error = describe_all(&Analyzer::new(None), &tree.0).unwrap_err();
    assert_eq!(error.to_string(), "the tree lists its backends in more than 2000 places");
}

#[test]
fn the_checklist_has_what_is_done_missing_and_optional() {
    let backend = described(&toy(), "toy");
    let lines = backend.checklist.iter().map(|item| format!("{:?} {}: {}\n", item.status, item.site, item.reason));
    expect![[r#"
        Missing allocate: all 9 other backends are there
        Optional createAbi: 8 of the 9 other backends are there
        Optional bitcodeMachine: 4 of the 9 other backends are there
        Optional setTarget: 4 of the 9 other backends are there
        Optional ELF.h (EM_*): 7 of the 9 other backends are there
        Optional ValueTypes.td (value types): 4 of the 9 other backends are there
        Missing Targets.h.cmake (backends): all 9 other backends are there
        Optional IR/CMakeLists.txt (intrinsic headers): 5 of the 9 other backends are there
        Optional Intrinsics.td (IR/*.td): 5 of the 9 other backends are there
        Done ArchType: all 9 other backends are there
        Optional module.modulemap (ELFRelocs/*.def): 7 of the 9 other backends are there
        Optional machineName: 7 of the 9 other backends are there
        Optional formatName: 7 of the 9 other backends are there
        Optional typeName: 4 of the 9 other backends are there
        Missing Triple::getArchTypeName: all 9 other backends are there
        Optional getPrefix: 5 of the 9 other backends are there
        Missing parseArch: all 9 other backends are there
        Missing getWidth: all 9 other backends are there
        Optional isLittle: 5 of the 9 other backends are there
        Missing toBig or toLittle: all 9 other backends are there
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn the_footprint_of_a_change_is_the_common_code_that_it_made_name_the_backend() {
    let base = llvm().with("--- llvm/lib/Transforms/Fold.cpp\nif (T.isBirch())\n  fold();");
    let head = base.with(
        "
        --- llvm/lib/Transforms/Fold.cpp
        // Birch needs this.
        if (ID == Intrinsic::bi_add || Birchwood)
          widen(MVT::birchmask);
        if (T.isBirch())
          fold();
        if (T.isBirch())
          foldForBirchCores(Elm, HELMET, isElmShaped, ERR_ELM_X);
        --- lld/ELF/Arch/Birch.cpp
        void setBirch() {}
        --- llvm/lib/Target/Birch/Lowering.cpp
        BirchLowering::BirchLowering() {}
        --- llvm/unittests/FoldTest.cpp
        Triple T(Triple::birch);
        ",
    );
    let added = described(&head, "Birch").since(&described(&base, "Birch"));
    let places = added.footprint.iter().flat_map(|file| file.places.iter().map(|p| (&*file.path, p.line, p.kind)));
    let fold = "llvm/lib/Transforms/Fold.cpp";
    let kinds = [(2, PlaceKind::Intrinsic), (3, PlaceKind::Type), (6, PlaceKind::Name), (7, PlaceKind::Name)];
    assert_eq!(places.collect::<Vec<_>>(), kinds.map(|(line, kind)| (fold, line, kind)));
    assert_eq!(added.own_files, ["lld/ELF/Arch/Birch.cpp"]);
    assert!(added.checklist.iter().all(|item| item.before == Some(item.status)));
    // A short name counts only in a file that surely means the backend.
    assert!(described(&head, "Elm").footprint.iter().all(|file| file.path != fold));
}

#[test]
fn the_cache_changes_no_result() {
    let directory = tempfile::tempdir().unwrap();
    for tree in [llvm(), toy(), toy().edit(LLD, "case Triple::elm:", ""), llvm()] {
        let cached = describe_all(&Analyzer::new(Some(directory.path())), &tree.0).unwrap();
        assert_eq!(cached, describe_all(&Analyzer::new(None), &tree.0).unwrap());
    }
}

#[test]
fn every_deletion_at_a_site_that_all_backends_have_is_caught() {
    let trials = recall::measure(&Analyzer::new(None), &llvm().0).unwrap();
    let universal: Vec<_> = trials.iter().filter(|trial| trial.is_universal).collect();
    let missed: Vec<_> = universal.iter().filter(|trial| !trial.caught).map(|t| (&t.backend, &t.site)).collect();
    // Seven sites and nine backends, of which one is parsed by a helper.
    assert_eq!((universal.len(), missed), (7 * 9 - 1, vec![]));
}

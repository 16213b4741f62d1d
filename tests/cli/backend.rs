//! `cmedic backend`.

use expect_test::expect;

use crate::Checkout;

#[test]
fn backend_prints_the_checklist_and_what_a_change_added() {
    let checkout = Checkout::new();
    let add = |names: &[&str], listed: &[&str]| {
        for name in names {
            let registration = format!("RegisterTarget<Triple::{}> X;", name.to_lowercase());
            checkout.write(&format!("llvm/lib/Target/{name}/TargetInfo/Info.cpp"), &registration);
        }
        let enumerators: String = names.iter().map(|name| format!("  {},\n", name.to_lowercase())).collect();
        checkout.write("llvm/include/llvm/Triple.h", &format!("enum ArchType {{\n{enumerators}}};\n"));
        let cases: String = listed.iter().map(|name| format!("  case Triple::{name}: return 32;\n")).collect();
        checkout
            .write("llvm/lib/Support/Triple.cpp", &format!("int width(int A) {{\n  switch (A) {{\n{cases}  }}\n}}\n"));
    };
    checkout.write("llvm/CMakeLists.txt", "");
    add(&["Alder", "Birch", "Cedar", "Hazel"], &["alder", "birch", "cedar"]);
    for command in ["add .", "commit -q -m Backends"] {
        checkout.git(command);
    }
    expect![[r#"
        Hazel (llvm/lib/Target/Hazel): hazel

        Missing: 1
          width  llvm/lib/Support/Triple.cpp:1
            all 3 other backends are there; Alder has `case Triple::alder: return 32;`

        Optional: 0

        Done: 1
          ArchType  llvm/include/llvm/Triple.h:5

        Footprint: 1 line in 1 common file
          llvm/include/llvm/Triple.h
                5  hazel,

        Its own files elsewhere: 0
    "#]]
    .assert_eq(&checkout.run("backend hazel").out);

    add(&["Alder", "Birch", "Cedar", "Hazel"], &["alder", "birch", "cedar", "hazel"]);
    expect![[r#"
        Hazel (llvm/lib/Target/Hazel): hazel

        Missing: 0, 0 since HEAD

        Optional: 0, 0 since HEAD

        Done: 2, 1 since HEAD
          width  llvm/lib/Support/Triple.cpp:6

        Footprint since HEAD: 1 line in 1 common file
          llvm/lib/Support/Triple.cpp
                6  case Triple::hazel: return 32;

        Its own files elsewhere since HEAD: 0
    "#]]
    .assert_eq(&checkout.run("backend Hazel --base HEAD").out);
    let item = &checkout.run("backend Hazel --base HEAD --format json").json()["checklist"][1];
    assert_eq!([&item["site"], &item["before"], &item["status"]], ["width", "missing", "done"]);

    let unknown = checkout.run("backend Hazle");
    assert_eq!((unknown.status, &*unknown.err), (2, "error: no backend is called `Hazle`; did you mean `Hazel`?\n"));
}

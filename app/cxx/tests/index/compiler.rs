//! Each case is also compiled: what is certainly needed must be among the object's undefined symbols, and what is
//! among them must be possibly needed.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Verdict::{self, Certainly, No, Possibly};
use crate::{index, trio, verdict};

fn run(command: &mut Command, directory: &Path) -> String {
    let output = command.current_dir(directory).output().expect("the tests need c++ and nm on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The symbols of these kinds in the object of a source.
fn symbols(directory: &Path, header: &str, source: &str, kinds: &str) -> BTreeSet<String> {
    fs::write(directory.join("source.cpp"), format!("{header}\n{source}\n")).expect("the directory is ours");
    run(Command::new("c++").args(["-std=c++20", "-w", "-c", "source.cpp"]), directory);
    let listing = run(Command::new("nm").args(["-g", "-P", "source.o"]), directory);
    let entries = listing.lines().filter_map(|line| line.split_once(' '));
    entries.filter(|(_, rest)| kinds.contains(&rest[..1])).map(|(name, _)| name.to_owned()).collect()
}

#[track_caller]
fn check(header: &str, library: &str, users: &[(&str, Verdict)]) {
    check_with_table("", header, library, users);
}

/// The users may include `table.def`.
#[track_caller]
fn check_with_table(table: &str, header: &str, library: &str, users: &[(&str, Verdict)]) {
    let directory = tempfile::tempdir().expect("a temporary directory");
    fs::write(directory.path().join("table.def"), table).expect("the directory is ours");
    let defined = symbols(directory.path(), header, library, "TDBRVW");
    let mut wrong = Vec::new();
    for &(user, expected) in users {
        let (tree, project) = trio(header, library, user);
        let tree = tree.with_edits([("table.def", Some(table))]).expect("the path is plain");
        let needed = !symbols(directory.path(), header, user, "U").is_disjoint(&defined);
        assert!(expected == Possibly || needed == (expected == Certainly), "the compiler disagrees about `{user}`");
        let found = verdict(&index(&tree, &project));
        wrong.extend((found != expected).then(|| format!("{found:?}, not {expected:?}: {user}")));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn only_code_uses_a_name() {
    check(
        "namespace llvm { int parse(int); }",
        "int llvm::parse(int x) { return x; }",
        &[
            ("int f() { return llvm::parse(1); }", Certainly),
            ("using namespace llvm; int f() { return parse(1); }", Certainly),
            ("using llvm::parse; int f() { return parse(1); }", Certainly),
            ("namespace l = llvm; int f() { return l::parse(1); }", Certainly),
            ("auto f() { return [](int x) { return ::llvm::parse(x); }(2); }", Certainly),
            ("auto pointer = &llvm::parse;", Possibly),
            ("// llvm::parse(1)\n/* llvm::parse(2) */ int f() { return 0; }", No),
            ("const char *f() { return \"llvm::parse(1)\" R\"x(\" llvm::parse(2) )x\"; }", No),
            (
                "namespace py { namespace llvm { int parse(int x) { return x; } } int f() { return llvm::parse(1); } }",
                No,
            ),
            (
                "struct S { int parse(int x) { return x; } int f() { return parse(1); } }; int g() { return S().f(); }",
                No,
            ),
            ("int f(int parse) { return parse; }", No),
        ],
    );
}

#[test]
fn headers_need_what_their_used_code_does() {
    check(
        "int work(int);
         inline int wrapped() { return work(1); }
         template <class T> int generic(T x) { return work(x); }
         struct Box { int get() { return work(2); } int size() { return 0; } };
         int defaulted(int x = work(3));
         #define WORK(x) work(x)",
        "int work(int x) { return x; }",
        &[
            ("", No),
            ("int f() { return wrapped(); }", Certainly),
            ("int f() { return generic(1); }", Certainly),
            ("int f(Box &box) { return box.get(); }", Certainly),
            ("int f(Box &box) { return box.size(); }", No),
            ("int f() { return WORK(1); }", Possibly),
            ("int f() { return defaulted(); }", Possibly),
        ],
    );
}

#[test]
fn an_initialiser_in_a_header_needs_no_call() {
    let header = "extern int Checks; __attribute__((weak)) int *Verify = &Checks;";
    check(header, "int Checks;", &[("", Certainly)]);
}

#[test]
fn code_that_might_not_be_compiled_keeps_a_link_and_no_more() {
    check(
        "#define assert(x) ((x) ? 0 : 1)\nbool work();",
        "bool work() { return true; }",
        &[
            ("void f() { assert(work()); }", Possibly),
            ("void f() { if (false) work(); }", Possibly),
            ("#ifdef __ELSEWHERE__\nvoid f() { work(); }\n#endif", Possibly),
            ("#ifdef TWICE\n#error twice\n#else\nvoid f() { work(); }\n#endif", Certainly),
            ("inline bool unused() { return work(); }", Possibly),
            ("inline bool used() { return work(); } void f() { used(); }", Certainly),
            ("int size = sizeof(work());", Possibly),
            ("template <class T> void f() { work(); }", Possibly),
            ("#define ON 1\n#if ON\nvoid f() { work(); }\n#endif", Certainly),
        ],
    );
}

#[test]
fn classes() {
    check(
        "struct Base { virtual void anchor(); virtual int kind() { return 0; } };
         struct Owner { Owner(); ~Owner(); int count() const; static int Total; int field; };
         struct Outer { Owner owner; };
         Owner *find();",
        "void Base::anchor() {} Owner::Owner() {} Owner::~Owner() {} int Owner::count() const { return 0; } int Owner::Total;",
        &[
            ("void f(Base *base) { base->kind(); }", No),
            ("void f() { Base base; }", Certainly),
            ("struct Derived : Base {}; Base *f() { return new Derived(); }", Certainly),
            ("int f(Owner *owner) { return owner->field; }", No),
            ("int f() { return find()->count(); }", Certainly),
            ("int f() { auto *owner = find(); return owner->count(); }", Certainly),
            ("int f() { return Owner::Total; }", Certainly),
            ("void f() { Outer outer; }", Certainly),
            ("void f() { delete find(); }", Possibly),
            ("auto f() { return &Owner::count; }", Possibly),
        ],
    );
}

#[test]
fn calls_that_name_nothing() {
    let library = "namespace n { bool operator==(const A &, const A &) { return true; } }";
    check(
        "namespace n { struct A {}; bool operator==(const A &, const A &); }",
        library,
        &[("bool f(n::A &a) { return a == a; }", Possibly)],
    );
    check(
        "struct List { int *begin(); int *end(); }; List &all();",
        "int *List::begin() { return 0; } int *List::end() { return 0; }",
        &[("int f() { for (int x : all()) return x; return 0; }", Certainly)],
    );
    check(
        "namespace n { struct A {}; void show(A); void showInDetail(A); }",
        "void n::show(A) {} void n::showInDetail(A) {}",
        &[("void f(n::A a) { show(a); }", Possibly), ("void f(n::A a) { showInDetail(a); }", Certainly)],
    );
    check(
        "struct Out {}; namespace n { enum Mode { Fast }; void operator<<(Out &, Mode); }",
        "void n::operator<<(Out &, Mode) {}",
        &[("void f(Out &out, n::Mode mode) { out << mode; }", Possibly)],
    );
    check(
        "long operator\"\"_km(unsigned long long);",
        "long operator\"\"_km(unsigned long long x) { return x; }",
        &[("long f() { return 3_km; }", Possibly)],
    );
}

#[test]
fn declarators() {
    check("extern int first, second;", "int second;", &[("int f() { return second; }", Certainly)]);
    check("extern int second;", "int first = 1, *pointer, second = 2;", &[("int f() { return second; }", Certainly)]);
    check("extern void (*Hook)(int);", "void (*Hook)(int) = 0;", &[("void f() { Hook(1); }", Certainly)]);
    check("extern const int Table[];", "const int Table[] = {1};", &[("int f() { return Table[0]; }", Certainly)]);
    check("auto work() -> int;", "auto work() -> int { return 1; }", &[("int f() { return work(); }", Certainly)]);
    check("", "int work() { return 1; }", &[("int f() { extern int work(); return work(); }", Possibly)]);
    check(
        "namespace n { inline namespace v1 { int work(); } }",
        "int n::work() { return 1; }",
        &[("int f() { return n::work(); }", Certainly)],
    );
    check(
        "namespace n { extern \"C\" int work(); }",
        "extern \"C\" int work() { return 1; }",
        &[("int f() { return n::work(); }", Certainly)],
    );
}

#[test]
fn names_that_macros_declare_or_define() {
    check(
        "#define HAS_DRIVER(name) namespace name { bool link(); }",
        "namespace elf { bool link() { return true; } }",
        &[("HAS_DRIVER(elf)\nauto driver = &elf::link;", Possibly), ("HAS_DRIVER(elf)", No)],
    );
    check(
        "#define TARGET(name) void Initialize##name##Target();\nTARGET(Toy)",
        "void InitializeToyTarget() {}",
        &[
            ("void f() { InitializeToyTarget(); }", Certainly),
            ("#define CALL(name) Initialize##name##Target();\nvoid f() { CALL(Toy) }", Possibly),
        ],
    );
    check(
        "#define DECLARE(Name, name) int getHandleOf_##name();\nDECLARE(Toy, toy)",
        "#define DEFINE(Name, name) int getHandleOf_##name() { return 1; }\nDEFINE(Toy, toy)",
        &[("int f() { return getHandleOf_toy(); }", Possibly)],
    );
    check(
        "bool work();\n#define MATCHER(Type, name) inline bool name(Type node)\nMATCHER(int, isOdd) { return work(); }",
        "bool work() { return true; }",
        &[("bool f() { return isOdd(1); }", Possibly), ("", No)],
    );
    check(
        "namespace n { void stop(); }\n#define STOP() ::n::stop()",
        "void n::stop() {}",
        &[("void f() { STOP(); }", Certainly)],
    );
    check(
        "#define CALL(name) void Initialize##name##Target(); Initialize##name##Target();",
        "void InitializeToyTarget() {}",
        &[("void f() { CALL(Toy) }", Possibly)],
    );
    check(
        "int getToyPluginInfo();",
        "int getToyPluginInfo() { return 1; }",
        &[("#define LOAD(name) get##name##PluginInfo()\nint f() { return LOAD(Toy); }", Possibly)],
    );
    for header in ["#define DECLARE(name) int name();\nDECLARE(work)", "int work();"] {
        let library = "#define DEFINE(name) int name() { return 1; }\nDEFINE(work)";
        check(header, library, &[("int f() { return work(); }", Possibly)]);
    }
    // The two macros are unrelated, though one is given the middle of the other's name.
    check(
        "",
        "#define MAKE(a, b) int make##a;\nMAKE(Device, 1)",
        &[(
            "#define WRAP(name) int name() { return 0; }\nint zeDeviceGet();\nWRAP(zeDeviceGet)\nint f() { return zeDeviceGet(); }",
            No,
        )],
    );
}

#[test]
fn templates_that_are_compiled_elsewhere() {
    check(
        "struct Node {}; template <class T> struct Tree { void grow(); }; extern template struct Tree<Node>;",
        "template <class T> void Tree<T>::grow() {} template struct Tree<Node>;",
        &[("void f(Tree<Node> &tree) { tree.grow(); }", Possibly)],
    );
    check(
        "template <int N> int convert() { return N; } extern template int convert<8>();",
        "template int convert<8>();",
        &[("int f() { return convert<8>(); }", Possibly)],
    );
}

#[test]
fn members_that_are_inherited_from_an_explicit_instantiation() {
    let body = "template <class T> void n::Tree<T>::grow() {}";
    let header = |declaration: &str| {
        format!(
            "namespace n {{ struct Node {{}}; struct Leaf {{}}; template <class T> struct Traits;
               template <class T> struct Tree {{ void grow(); int size() {{ return 0; }} virtual void fall(); }};
               {declaration}
               struct Oak : Tree<Node> {{}}; struct Sapling : Oak {{}}; struct Elm : Tree<Leaf> {{}}; }}"
        )
    };
    let library = format!("{body} template <class T> void n::Tree<T>::fall() {{}} template struct n::Tree<n::Node>;");
    check(
        &header("extern template struct Tree<Node>;"),
        &library,
        &[
            ("void f(n::Oak &oak) { oak.grow(); }", Certainly),
            ("void f(n::Sapling *young) { young->grow(); }", Certainly),
            ("struct Old : n::Oak { void f(); }; void Old::f() { grow(); }", Certainly),
            ("int f(n::Oak &oak) { return oak.size(); }", Possibly),
            ("void f(n::Oak &oak) { oak.fall(); }", Possibly),
            ("void f(n::Elm &elm) { elm.grow(); }", Possibly),
        ],
    );
    let nested = |argument: &str| format!("template struct n::Tree<n::Traits<n::{argument}>>;");
    let both = header(&format!("extern {} struct Ash : Tree<Traits<Leaf>> {{}};", nested("Leaf")));
    check(&both, &format!("{body} {}", nested("Leaf")), &[("void f(n::Ash &ash) { ash.grow(); }", Certainly)]);
    check(&both, &format!("{body} {}", nested("Node")), &[("void f(n::Ash &ash) { ash.grow(); }", Possibly)]);
    let pair = "#define EXPORTED\nstruct Block {}; struct Loop; template <class B, class L> struct Base { void run(); };
        extern template struct EXPORTED Base<Block, Loop>; struct Loop : Base<Block, Loop> {}; struct Other : Base<Block, Other> {};";
    let library = "template <class B, class L> void Base<B, L>::run() {} template struct Base<Block, Loop>;";
    check(
        pair,
        library,
        &[("void f(Loop &it) { it.run(); }", Certainly), ("void f(Other &it) { it.run(); }", Possibly)],
    );
    let inline = header("extern template struct Tree<Node>; template <class T> inline void Tree<T>::grow() {}");
    check(&inline, "template struct n::Tree<n::Node>;", &[("void f(n::Oak &oak) { oak.grow(); }", Possibly)]);
}

#[test]
fn rows_of_a_table() {
    let user = |define: &str| format!("void f(const char *wanted) {{\n{define}\n#include \"table.def\"\n}}");
    check_with_table(
        "#ifndef PASS\n#define PASS(NAME, CREATE)\n#endif\nPASS(\"fold\", Fold())\n#undef PASS\n",
        "struct Fold { int run(); }; template <class T> int add(T pass) { return pass.run(); } void say(const char *);",
        "int Fold::run() { return 1; }",
        &[
            (&user("#define PASS(NAME, CREATE) if (wanted == NAME) add(CREATE);"), Certainly),
            (&user("#define PASS(N, C) say(N); if constexpr (sizeof(C)) { add(C); } else { add(C); }"), Certainly),
            (&user("#define PASS(N, C) say(N); if constexpr (sizeof(C)) { say(N); } else { add(C); }"), Possibly),
            (&user("#define PASS(N, C) if constexpr (sizeof(C)) { say(N); } say(N); add(C);"), Certainly),
            (&user("#define PASS(NAME, CREATE) say(NAME);"), Possibly),
            (&user("#define PASS(NAME, CREATE) say(NAME); say(#CREATE);"), Possibly),
            (&user("#define PASS(NAME, CREATE) say(NAME + sizeof(CREATE));"), Possibly),
            (&user("#ifdef OFF\n#define PASS(NAME, CREATE) say(NAME); add(CREATE);\n#endif"), Possibly),
            (&user("#define PASS(NAME, CREATE) say(NAME); add(CREATE);\n#undef PASS"), Possibly),
        ],
    );
}

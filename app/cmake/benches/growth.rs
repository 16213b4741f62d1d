//! How evaluation grows with the tree: `cargo bench -p cmedic-cmake --bench growth`.
//! With the arguments `SCALE DIRECTORY`, it writes the tree there instead.
//!
//! At scale 1 the generated tree has the size of LLVM 22 with eight projects: about 2,100 compiled targets, 7,000
//! utilities and 1.8 million commands. Each further step adds as much again, over the same core of libraries.

use std::fs;
use std::path::Path;
use std::time::Instant;

use cmedic_cmake::{Settings, evaluate};
use cmedic_tree::{Tree, path};

const CORE: usize = 200;
const PROJECTS: usize = 8;
const LIBRARIES: usize = 240;
const SOURCES: usize = 5;
const METHODS: usize = 8;

const HELPERS: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(generated CXX)
set(CMAKE_INCLUDE_CURRENT_DIR ON)
add_executable(tablegen tablegen.cpp)

function(add_warning flag)
  string(REGEX REPLACE "^-W" "" name "${flag}")
  if(NOT name IN_LIST DISABLED_WARNINGS AND NOT flags MATCHES "${name}$")
    list(APPEND flags ${flag})
    set(flags ${flags} PARENT_SCOPE)
  endif()
endfunction()

function(add_component name)
  cmake_parse_arguments(ARG "SHARED;PARTIAL" "OUTPUT_NAME" "LINK_COMPONENTS;DEPENDS" ${ARGN})
  file(GLOB headers *.h)
  add_custom_command(OUTPUT ${name}.inc COMMAND tablegen ${name}.td DEPENDS ${name}.td)
  add_custom_target(${name}IncGen DEPENDS ${name}.inc)
  add_library(${name} ${ARG_UNPARSED_ARGUMENTS} ${headers})
  add_dependencies(${name} ${name}IncGen)
  foreach(round RANGE 13)
    set(flags)
    foreach(flag all extra cast-qual shadow pedantic no-unused no-long-long suggest-override undef format)
      add_warning(-W${flag})
    endforeach()
  endforeach()
  target_compile_options(${name} PRIVATE ${flags})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  foreach(kind install install-stripped)
    add_custom_target(${kind}-${name} DEPENDS ${name} COMMAND cmake -DCOMPONENT=${name} -P install.cmake)
  endforeach()
  set_property(TARGET ${name} PROPERTY COMPONENTS ${ARG_LINK_COMPONENTS})
  set_property(GLOBAL APPEND PROPERTY ALL_COMPONENTS ${name})
endfunction()

function(resolve_components)
  get_property(all GLOBAL PROPERTY ALL_COMPONENTS)
  foreach(name IN LISTS all)
    get_property(links TARGET ${name} PROPERTY COMPONENTS)
    list(TRANSFORM links PREPEND lib)
    target_link_libraries(${name} PUBLIC ${links})
  endforeach()
endfunction()
cmake_language(DEFER CALL resolve_components)
"#;

/// A library's header, and its sources, each of which calls into every library that it links.
fn code(name: &str, links: &[String]) -> impl Iterator<Item = (String, String)> {
    let includes: String = links.iter().map(|link| format!("#include \"lib{link}.h\"\n")).collect();
    let each = |text: &dyn Fn(usize) -> String, count: usize| (0..count).map(text).collect::<String>();
    let methods = each(&|method| format!("  int work{method}(int);\n"), SOURCES * METHODS);
    let calls: String = links.iter().map(|link| format!(" + Part{link}().work0(x)")).collect();
    let source = |source: usize| {
        let define =
            |method| format!("int Part{name}::work{}(int x) {{ return x{calls}; }}\n", source * METHODS + method);
        (format!("s{source}.cpp"), format!("#include \"lib{name}.h\"\n{includes}{}", each(&define, METHODS)))
    };
    let sources: Vec<_> = (0..SOURCES).map(source).collect();
    sources.into_iter().chain([(format!("../include/lib{name}.h"), format!("struct Part{name} {{\n{methods}}};\n"))])
}

fn generate(scale: usize) -> Vec<(String, String)> {
    let tool = ("tablegen.cpp".to_owned(), "int main() {}\n".to_owned());
    let (mut files, mut top, mut random) = (vec![tool], HELPERS.to_owned(), fastrand::Rng::with_seed(0));
    for project in 0..=PROJECTS * scale {
        top += &format!("add_subdirectory(p{project})\n");
        let mut list = format!("project(p{project} CXX)\n");
        for library in 0..if project == 0 { CORE } else { LIBRARIES } {
            list += &format!("add_subdirectory(l{library})\n");
            let mut links: Vec<_> =
                (0..library.min(4)).map(|_| format!("{project}_{}", random.usize(..library))).collect();
            links.extend((0..project.min(1) * 3).map(|_| format!("0_{}", random.usize(..CORE))));
            let (name, directory) = (format!("{project}_{library}"), format!("p{project}/l{library}"));
            let sources: String = (0..SOURCES).map(|source| format!(" s{source}.cpp")).collect();
            let script = format!("add_component(lib{name}{sources} LINK_COMPONENTS {})\n", links.join(" "));
            let own = [("CMakeLists.txt".to_owned(), script), ("own.h".to_owned(), String::new())];
            let placed = |(file, text): (String, String)| Some((path::join(&directory, &file)?, text));
            files.extend(code(&name, &links).chain(own).filter_map(placed));
        }
        files.push((format!("p{project}/CMakeLists.txt"), list));
    }
    files.push(("CMakeLists.txt".to_owned(), top));
    files
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if let [scale, directory] = &std::env::args().skip(1).filter(|it| it != "--bench").collect::<Vec<_>>()[..] {
        for (file, text) in generate(scale.parse()?) {
            fs::create_dir_all(Path::new(directory).join(path::parent(&file)))?;
            fs::write(Path::new(directory).join(file), text)?;
        }
        return Ok(());
    }
    println!("scale  targets  seconds  time per target, against scale 1");
    let mut first = None;
    for scale in [1, 2, 5, 10] {
        let (tree, mut best, mut targets) = (Tree::from_files(generate(scale))?, f64::MAX, 0);
        for _ in 0..3 {
            let start = Instant::now();
            let model = evaluate(&tree, &Settings::default());
            best = best.min(start.elapsed().as_secs_f64());
            assert!(
                model.errors.is_empty() && model.incomplete.is_empty(),
                "{:?} {:?}",
                model.errors,
                model.incomplete
            );
            targets = model.targets.len();
        }
        let each = best / targets as f64;
        println!("{scale:5}  {targets:7}  {best:7.2}  {:.2}", each / *first.get_or_insert(each));
    }
    Ok(())
}
